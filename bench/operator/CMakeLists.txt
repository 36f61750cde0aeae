set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(fill-usage-record fill_usage_record.cpp)
target_link_libraries(fill-usage-record PRIVATE vnpu_core)
