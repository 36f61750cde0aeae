set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(interleave interleave.cpp)
target_link_libraries(interleave PRIVATE vnpu_core)

# The floor of any wrapper: static, with nothing to load or relocate.
add_executable(exec-only exec_only.cpp)
add_executable(do-nothing do_nothing.cpp)
set_target_properties(exec-only do-nothing PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(exec-only PRIVATE -static)
target_link_options(do-nothing PRIVATE -static)
