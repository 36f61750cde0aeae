file(GLOB common_sources CONFIGURE_DEPENDS common/*.cpp)

# A library that is preloaded into every program of a container, whatever that container's image holds.
function(vnpu_add_preloaded_library target name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} SHARED ${common_sources} ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # Optimised in every build type: it sits in the hot paths of other programs.
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -U_GLIBCXX_ASSERTIONS)
  # Any use of the C++ runtime fails at link time.
  target_link_options(${target} PRIVATE
    -nodefaultlibs LINKER:-z,defs,-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # Before glibc 2.28, pthread_atfork comes from a static part of libpthread.
  target_link_libraries(${target} PRIVATE c pthread gcc)
  vnpu_install(${target} ${VNPU_PRIVATE_DIR} runtime)
endfunction()

vnpu_add_preloaded_library(libvnpu vnpu memory)
vnpu_add_preloaded_library(libvnpu_compute vnpu-compute compute)
