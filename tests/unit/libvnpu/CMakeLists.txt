# The tests reach the libraries' code through the driver's and CANN's own function names, with fake/ behind it.
function(add_fake_stack target folder)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME fake_stack LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  target_link_libraries(${target} PRIVATE fake_stack_objects)
endfunction()
add_library(fake_stack_objects OBJECT fake/fake_driver.cpp fake/fake_runtime.cpp fake/fake_launches.cpp)
add_fake_stack(fake_stack current fake/fake_device_close.cpp)
add_fake_stack(fake_older_stack older)

# Compiled once for all variants: only the code under test needs instrumenting.
file(GLOB test_sources CONFIGURE_DEPENDS *.cpp support/*.cpp)
add_library(libvnpu_test_objects OBJECT ${test_sources})
target_link_libraries(libvnpu_test_objects PUBLIC vnpu_core GTest::gmock GTest::gtest_main)
target_compile_options(libvnpu_test_objects PRIVATE -O0 -U_FORTIFY_SOURCE)
set_target_properties(libvnpu_test_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# support/virtual_clock.cpp stands in for the clock.
file(GLOB library_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/libvnpu/*/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/clock\\.cpp$")

function(add_libvnpu_tests name)
  add_executable(${name} ${library_sources})
  target_compile_options(${name} PRIVATE -O1 -g1 ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE libvnpu_test_objects fake_stack ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # The sanitizers make system calls of their own, and their locks are not safe across a fork with threads.
  set(filter "")
  if(ARGN)
    set(filter --gtest_filter=-*.MakesNoSystemCallWhileThereIsRoom:*.CanForkWhileOtherThreadsAllocate:*.StoppedAtAny*)
  endif()
  # Older sanitizer runtimes cannot cope with the address randomisation of newer kernels.
  add_test(NAME ${name} COMMAND setarch --addr-no-randomize $<TARGET_FILE:${name}> ${filter})
endfunction()
add_libvnpu_tests(libvnpu_tests)
# The sanitizers do not run under qemu-user.
if(NOT CMAKE_CROSSCOMPILING)
  add_libvnpu_tests(libvnpu_asan_ubsan_tests -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_libvnpu_tests(libvnpu_tsan_tests -fsanitize=thread)
endif()

add_dependencies(libvnpu_tests fake_older_stack)
add_test(NAME libvnpu_older_driver_tests COMMAND libvnpu_tests --gtest_filter=DeviceReset.*)
set_tests_properties(libvnpu_older_driver_tests PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/older)
