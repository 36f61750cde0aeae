# The shim and the hook run for every container, and the dynamic loader adds a quarter to so short a run.
if(VNPU_SELF_CONTAINED AND VNPU_STATIC_SHIM)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-pie VNPU_HAS_STATIC_PIE)
  set(link_statically ${VNPU_HAS_STATIC_PIE})
endif()

function(vnpu_link_statically target)
  # As a library, to come after CMake's own -pie, which would cancel it. So would -static-libstdc++.
  target_link_libraries(${target} PRIVATE -static-pie)
  set_target_properties(${target} PROPERTIES VNPU_STATIC ON)
endfunction()
