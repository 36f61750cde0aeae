add_library(vnpu_shim STATIC command_line.cpp create.cpp delete.cpp exec.cpp hand_over.cpp report.cpp)
target_link_libraries(vnpu_shim PUBLIC vnpu_apply)

add_executable(vnpu-runtime main.cpp)
target_link_libraries(vnpu-runtime PRIVATE vnpu_shim)
if(link_statically)
  vnpu_link_statically(vnpu-runtime)
endif()
vnpu_install(vnpu-runtime ${VNPU_BIN_DIR} runtime)
