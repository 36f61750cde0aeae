add_executable(admit-containers admit_containers.cpp)
target_link_libraries(admit-containers PRIVATE vnpu_kubelet_api)
set_target_properties(admit-containers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
