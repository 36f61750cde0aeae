# The chip table is built in, so that no start depends on a data file.
set(chip_table ${PROJECT_SOURCE_DIR}/config/chips.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${chip_table})
file(READ ${chip_table} chips)
file(CONFIGURE OUTPUT generated/chips.json.inc CONTENT "R\"json(@chips@)json\"" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB driver_child_sources CONFIGURE_DEPENDS driver/child/*.cpp)
list(REMOVE_ITEM sources ${driver_child_sources})

add_library(vnpu_core STATIC ${sources})
target_include_directories(vnpu_core SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated ${PROTOZERO_INCLUDE_DIR}
  ${UTFCPP_INCLUDE_DIR})
target_link_libraries(vnpu_core PUBLIC vnpu_libraries)

add_executable(vnpu-driver ${driver_child_sources})
target_link_libraries(vnpu-driver PRIVATE vnpu_core ${CMAKE_DL_LIBS})
vnpu_install(vnpu-driver ${VNPU_PRIVATE_DIR} runtime)
