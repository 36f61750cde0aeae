find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp ${CMAKE_CURRENT_SOURCE_DIR}/workload/main.cpp)
add_library(vnpu_cli STATIC ${sources})
target_link_libraries(vnpu_cli PUBLIC vnpu_apply PRIVATE CLI11::CLI11)
if(VNPU_SELF_CONTAINED)
  target_include_directories(vnpu_cli SYSTEM PRIVATE
    $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  target_link_libraries(vnpu_cli PRIVATE tomlplusplus::tomlplusplus)
endif()

# cpp-httplib comes as one header from its authors and conda-forge, and as a shared library from Debian.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
file(STRINGS ${HTTPLIB_INCLUDE_DIR}/httplib.h httplib_definitions REGEX "^inline Server::Server" LIMIT_COUNT 1)
if(httplib_definitions)
  target_include_directories(vnpu_cli SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
  target_link_libraries(vnpu_cli PRIVATE PkgConfig::HTTPLIB)
endif()
target_link_libraries(vnpu_cli PRIVATE Threads::Threads)

add_executable(vnpuctl main.cpp)
target_link_libraries(vnpuctl PRIVATE vnpu_cli)
vnpu_install(vnpuctl ${VNPU_BIN_DIR} runtime)

add_executable(vnpu-workload workload/main.cpp)
target_link_libraries(vnpu-workload PRIVATE vnpu_core ${CMAKE_DL_LIBS})
vnpu_install(vnpu-workload ${VNPU_PRIVATE_DIR} runtime)
