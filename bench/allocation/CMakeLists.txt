add_library(no_cost_stack SHARED no_cost_stack.cpp)
target_compile_options(no_cost_stack PRIVATE -O2)

add_executable(limiter-cost limiter_cost.cpp)
target_compile_options(limiter-cost PRIVATE -O2)
# Coming first, the limiters stand in front of the driver just as they do when preloaded.
target_link_libraries(limiter-cost PRIVATE libvnpu libvnpu_compute no_cost_stack Threads::Threads)
set_target_properties(limiter-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
