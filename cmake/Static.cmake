# The shim and the hook run for every container, and the dynamic loader adds a quarter to so short a run.
if(VNPU_SELF_CONTAINED AND VNPU_STATIC_SHIM)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-pie VNPU_HAS_STATIC_PIE)
  set(link_statically ${VNPU_HAS_STATIC_PIE})
  # Packed relocations spare each run the reading of a 100 KB table. A static program applies them itself, which
  # glibc can from 2.36 on.
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:-z,pack-relative-relocs,--fatal-warnings)
  check_cxx_source_compiles("#include <features.h>\nstatic_assert(__GLIBC_PREREQ(2, 36));\nint main() {}"
    VNPU_HAS_PACKED_RELOCATIONS)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
endif()

function(vnpu_link_statically target)
  # As a library, to come after CMake's own -pie, which would cancel it. So would -static-libstdc++.
  target_link_libraries(${target} PRIVATE -static-pie)
  if(VNPU_HAS_PACKED_RELOCATIONS)
    target_link_options(${target} PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
  set_target_properties(${target} PROPERTIES VNPU_STATIC ON)
endfunction()
