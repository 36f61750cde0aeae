# The tool needs the headers of Linux 5.9, and only native end-to-end tests run it.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_library(SECCOMP_LIBRARY seccomp REQUIRED)
add_executable(with-proc-uda with_proc_uda.cpp)
target_link_libraries(with-proc-uda PRIVATE vnpu_core ${SECCOMP_LIBRARY})
set_target_properties(with-proc-uda PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
