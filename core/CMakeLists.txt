file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(vnpu_core STATIC ${sources})
target_link_libraries(vnpu_core PUBLIC vnpu_libraries ${CMAKE_DL_LIBS})
