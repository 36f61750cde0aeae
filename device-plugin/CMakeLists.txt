add_subdirectory(api)

# The model needs no gRPC, so that its tests compile quickly.
file(GLOB model_sources CONFIGURE_DEPENDS model/*.cpp)
add_library(vnpu_plugin_model STATIC ${model_sources})
target_link_libraries(vnpu_plugin_model PUBLIC vnpu_core)

find_package(CLI11 2.1 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp kubelet/*.cpp)
add_executable(vnpu-device-plugin ${sources})
target_link_libraries(vnpu-device-plugin PRIVATE vnpu_plugin_model vnpu_kubelet_api CLI11::CLI11)
if(link_statically AND GRPC_ARCHIVE_DIR)
  vnpu_link_statically(vnpu-device-plugin)
endif()
vnpu_install(vnpu-device-plugin ${VNPU_BIN_DIR} device-plugin)

install(FILES ${PROJECT_SOURCE_DIR}/docs/man/vnpu-device-plugin.1 DESTINATION share/man/man1 COMPONENT device-plugin)
vnpu_install_unit(vnpu-device-plugin.service device-plugin)
