# The compute library's own code and the simulator's chips, with a virtual clock and runtime between them.
file(GLOB library_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/libvnpu/common/*.cpp ${PROJECT_SOURCE_DIR}/libvnpu/compute/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/(clock|runtime_calls|[a-z]+_hooks|next_symbol|sanitizer_options)[.]cpp$")
add_library(sharing_model_library OBJECT ${library_sources} ${PROJECT_SOURCE_DIR}/sim/machine/timeline.cpp)
set_target_properties(sharing_model_library PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(sharing_model_library PRIVATE -O2)

add_library(private_host STATIC private_host.cpp)
target_link_libraries(private_host PUBLIC vnpu_apply)

add_library(sharing_model STATIC virtual_host.cpp virtual_process.cpp programs.cpp targets.cpp)
target_link_libraries(sharing_model PUBLIC private_host PRIVATE sharing_model_library)
set_target_properties(sharing_model PROPERTIES UNITY_BUILD ON)
target_compile_options(sharing_model PRIVATE -O1 -U_FORTIFY_SOURCE)

add_executable(sharing-model main.cpp)
target_link_libraries(sharing-model PRIVATE sharing_model)

add_executable(launch-cost launch_cost.cpp)
target_compile_options(launch-cost PRIVATE -O2)
target_link_libraries(launch-cost PRIVATE libvnpu_compute no_cost_stack private_host Threads::Threads)

set_target_properties(sharing-model launch-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
