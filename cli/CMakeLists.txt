find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB workload_sources CONFIGURE_DEPENDS workload/*.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp ${workload_sources})
add_library(vnpu_cli STATIC ${sources})
target_link_libraries(vnpu_cli PUBLIC vnpu_apply PRIVATE CLI11::CLI11)
if(VNPU_SELF_CONTAINED)
  target_include_directories(vnpu_cli SYSTEM PRIVATE
    $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  target_link_libraries(vnpu_cli PRIVATE tomlplusplus::tomlplusplus)
endif()

target_include_directories(vnpu_cli SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR})
foreach(name utf8proc yaml)
  if(VNPU_SELF_CONTAINED)
    find_library(${name}_LIBRARY lib${name}.a)
  endif()
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(vnpu_cli PRIVATE ${${name}_LIBRARY})
endforeach()

# The monitor's HTTP server is Boost.Beast, which needs only headers. No other file should pay for them.
find_path(BEAST_INCLUDE_DIR boost/beast/http.hpp REQUIRED)
target_include_directories(vnpu_cli SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})
set_source_files_properties(monitor/server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

find_path(ROBIN_MAP_INCLUDE_DIR tsl/robin_map.h REQUIRED)
target_include_directories(vnpu_cli SYSTEM PRIVATE ${ROBIN_MAP_INCLUDE_DIR})
target_link_libraries(vnpu_cli PRIVATE Threads::Threads)

add_executable(vnpuctl main.cpp)
target_link_libraries(vnpuctl PRIVATE vnpu_cli)
vnpu_install(vnpuctl ${VNPU_BIN_DIR} runtime)

add_executable(vnpu-workload ${workload_sources})
target_link_libraries(vnpu-workload PRIVATE vnpu_core ${CMAKE_DL_LIBS})
vnpu_install(vnpu-workload ${VNPU_PRIVATE_DIR} runtime)
