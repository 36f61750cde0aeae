# For a toolchain that toolchain.sh has prepared in VNPU_TOOLCHAIN.
set(CMAKE_SYSTEM_NAME Linux)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES VNPU_TOOLCHAIN CMAKE_SYSTEM_PROCESSOR)
set(CMAKE_CXX_COMPILER ${VNPU_TOOLCHAIN}/bin/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)

set(extra ${VNPU_TOOLCHAIN}/extra)
get_filename_component(checkout ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
set(CMAKE_CXX_FLAGS_INIT "-isystem ${extra}/include -ffile-prefix-map=${checkout}/=")
# The shared libraries that stand in for the target's were built against a newer C library.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${extra}/lib -Wl,--allow-shlib-undefined")
set(CMAKE_LIBRARY_PATH ${extra}/lib)
set(CMAKE_INCLUDE_PATH ${extra}/include)
# This machine's package files serve for the header-only libraries. CMake never passes on their /usr/include.
set(CMAKE_PREFIX_PATH ${extra} /usr/lib/x86_64-linux-gnu/cmake)
