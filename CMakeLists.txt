cmake_minimum_required(VERSION 3.20)
project(vnpu-runtime VERSION 0.1.0 LANGUAGES CXX)

option(VNPU_SELF_CONTAINED "Link the C++ runtime, fmt and spdlog into the programs, which halves their start time" ON)
option(VNPU_WERROR "Treat compiler warnings as errors" OFF)
option(VNPU_BUILD_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Layout.cmake)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(core)
add_subdirectory(runtime-shim)
add_subdirectory(hook)
add_subdirectory(sim)
add_subdirectory(libvnpu)
add_subdirectory(cli)
add_subdirectory(config)

if(VNPU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench/allocation)
endif()
