vnpu_add_gtest(sim_tests vnpu_sim_host)
set_target_properties(sim_tests PROPERTIES UNITY_BUILD ON)

# These need a simulated host, so simulator.bats runs them, once for each CANN layout.
add_executable(sim_library_tests on_host/memory_test.cpp on_host/compute_test.cpp)
target_link_libraries(sim_library_tests PRIVATE
  sim_ascendcl_85 sim_runtime_85 sim_hal sim_dcmi GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_options(sim_library_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
set_target_properties(sim_library_tests PROPERTIES
  UNITY_BUILD ON SKIP_BUILD_RPATH ON ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
