# npu-demo as a plug-in, and a program that opens it: Python frameworks reach CANN this way.
file(GLOB demo_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/sim/tools/npu_demo.cpp ${PROJECT_SOURCE_DIR}/sim/tools/demo_*.cpp)
add_library(npu_demo_plugin MODULE ${demo_sources})
target_link_libraries(npu_demo_plugin PRIVATE sim_ascendcl_85)
target_link_options(npu_demo_plugin PRIVATE -static-libstdc++ -static-libgcc)
target_compile_options(npu_demo_plugin PRIVATE -O0 -U_FORTIFY_SOURCE)

add_executable(open-demo open_demo.cpp)
target_link_libraries(open-demo PRIVATE ${CMAKE_DL_LIBS})

add_executable(by-handle by_handle.cpp)
target_link_libraries(by-handle PRIVATE ${CMAKE_DL_LIBS})

set_target_properties(npu_demo_plugin open-demo by-handle PROPERTIES
  CXX_VISIBILITY_PRESET default SKIP_BUILD_RPATH ON UNITY_BUILD ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bindings/bin
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bindings/bin)
configure_file(every-binding ${PROJECT_BINARY_DIR}/tests/bindings/bin/every-binding COPYONLY)
