add_library(vnpu_shim STATIC command_line.cpp create.cpp delete.cpp exec.cpp real_runtime.cpp report.cpp)
target_link_libraries(vnpu_shim PUBLIC vnpu_core)

add_executable(vnpu-runtime main.cpp)
target_link_libraries(vnpu-runtime PRIVATE vnpu_shim)
# The dynamic loader is a quarter of the time that the shim and a trivial runtime take together.
if(VNPU_SELF_CONTAINED AND VNPU_STATIC_SHIM)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-pie VNPU_HAS_STATIC_PIE)
  if(VNPU_HAS_STATIC_PIE)
    # As a library, to come after CMake's own -pie, which would cancel it. So would -static-libstdc++.
    target_link_libraries(vnpu-runtime PRIVATE -static-pie)
    set_target_properties(vnpu-runtime PROPERTIES VNPU_STATIC ON)
  endif()
endif()
vnpu_install(vnpu-runtime ${VNPU_BIN_DIR} runtime)
