file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(vnpu-hook ${sources})
target_link_libraries(vnpu-hook PRIVATE vnpu_core)
vnpu_install(vnpu-hook ${VNPU_BIN_DIR} runtime)
