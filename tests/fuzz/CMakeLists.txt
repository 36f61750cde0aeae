file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
list(APPEND targets ${PROJECT_SOURCE_DIR}/libvnpu/common/limits.cpp ${PROJECT_SOURCE_DIR}/libvnpu/compute/turn_rules.cpp)

if(NOT VNPU_FUZZ)
  # The same targets under a small seeded mutator, which needs no second, instrumented build.
  vnpu_add_gtest(fuzz_test vnpu_cli vnpu_shim vnpu_hook)
  target_sources(fuzz_test PRIVATE ${targets})
  return()
endif()

# scripts/fuzz.sh builds this with clang. Instrumented code compiles slowly, so it takes only the parsers.
set(top ${PROJECT_SOURCE_DIR})
file(GLOB parsers CONFIGURE_DEPENDS ${top}/core/base/*.cpp ${top}/core/config/*.cpp ${top}/core/oci/*.cpp
  ${top}/core/values/*.cpp ${top}/core/discover/*.cpp ${top}/core/authorize/*.cpp ${top}/apply/spec/spec_edits.cpp
  ${top}/core/limits/*.cpp ${top}/core/sharing/chip_time.cpp
  ${top}/core/plan/*.cpp ${top}/core/request/*.cpp ${top}/core/usage/ledger_reader.cpp ${top}/core/lease/lease.cpp
  ${top}/core/driver/chip_table.cpp ${top}/core/driver/device_nodes.cpp ${top}/core/driver/driver_install.cpp
  ${top}/runtime-shim/command_line.cpp ${top}/hook/invocation.cpp)
list(FILTER parsers EXCLUDE REGEX "/log[.]cpp$")
add_library(fuzzed_parsers OBJECT ${parsers})
target_include_directories(fuzzed_parsers SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/core/generated ${UTFCPP_INCLUDE_DIR})
target_link_libraries(fuzzed_parsers PUBLIC vnpu_libraries)

find_package(tomlplusplus 3.3 REQUIRED)
file(GLOB editors CONFIGURE_DEPENDS ${top}/cli/configure/text/*.cpp)
add_library(fuzzed_editors OBJECT ${editors})
target_include_directories(fuzzed_editors SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
target_link_libraries(fuzzed_editors PUBLIC vnpu_libraries tomlplusplus::tomlplusplus)

add_executable(vnpu-fuzz libfuzzer/main.cpp ${targets})
target_link_libraries(vnpu-fuzz PRIVATE fuzzed_parsers fuzzed_editors)
target_link_options(vnpu-fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(vnpu-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
