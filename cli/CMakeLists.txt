find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(vnpu_cli STATIC ${sources})
target_link_libraries(vnpu_cli PUBLIC vnpu_core PRIVATE CLI11::CLI11)
if(VNPU_SELF_CONTAINED)
  target_include_directories(vnpu_cli SYSTEM PRIVATE
    $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  target_link_libraries(vnpu_cli PRIVATE tomlplusplus::tomlplusplus)
endif()

add_executable(vnpuctl main.cpp)
target_link_libraries(vnpuctl PRIVATE vnpu_cli)
vnpu_install(vnpuctl ${VNPU_BIN_DIR} runtime)
