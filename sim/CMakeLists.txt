set(sim_folder lib/vnpu-sim)

# Unity batches, since these are many small files with the same headers.
file(GLOB sources CONFIGURE_DEPENDS machine/*.cpp calls/*.cpp daemon/*.cpp install/*.cpp options/*.cpp)
add_library(vnpu_sim_host STATIC ${sources})
find_package(CLI11 2.1 REQUIRED)
target_link_libraries(vnpu_sim_host PUBLIC vnpu_core PRIVATE CLI11::CLI11)
set_target_properties(vnpu_sim_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(daemon/status.cpp options/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# These run for every kernel launched, so even a debug build optimises them.
set_source_files_properties(machine/machine.cpp machine/timeline.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_executable(vnpu-sim cli/main.cpp)
target_link_libraries(vnpu-sim PRIVATE vnpu_sim_host)
vnpu_install(vnpu-sim ${VNPU_BIN_DIR} simulator)

# What enters containers needs only libc and has no search path of its own, like the real files.
# Building vnpu-sim builds all of it.
function(sim_ship target name folder)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SKIP_BUILD_RPATH ON UNITY_BUILD ON)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
  foreach(needed IN LISTS ARGN)
    # Recorded in this order, and even if no symbol of it is used.
    target_link_options(${target} PRIVATE -Wl,--no-as-needed,$<TARGET_FILE:${needed}>,--as-needed)
  endforeach()
  vnpu_install(${target} ${sim_folder}${folder} simulator)
  add_dependencies(vnpu-sim ${target})
endfunction()

function(sim_library target name folder)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;NEEDS")
  add_library(${target} SHARED ${arg_SOURCES})
  # Never unloaded, since a process keeps its line to the driver until it ends.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  sim_ship(${target} ${name} ${folder} ${arg_NEEDS})
  # Package checkers take a library that does not name libc for a broken one.
  target_link_libraries(${target} PRIVATE -Wl,--no-as-needed,-lc,--as-needed)
endfunction()

foreach(name c_sec mmpa)
  sim_library(sim_${name} ${name} /driver SOURCES driver/placeholder.cpp)
endforeach()
sim_library(sim_hal ascend_hal /driver SOURCES driver/channel.cpp driver/hal.cpp NEEDS sim_c_sec sim_mmpa)
target_link_options(sim_hal PRIVATE LINKER:-Bsymbolic)
sim_library(sim_drvdsmi_host drvdsmi_host /driver SOURCES driver/dsmi.cpp NEEDS sim_c_sec sim_hal)
file(GLOB dcmi_sources CONFIGURE_DEPENDS driver/dcmi*.cpp)
add_library(sim_dcmi_objects OBJECT ${dcmi_sources})
sim_library(sim_dcmi dcmi /driver SOURCES $<TARGET_OBJECTS:sim_dcmi_objects> NEEDS sim_c_sec sim_mmpa sim_drvdsmi_host sim_hal)

# Like the tool that ships with the driver, npu-smi contains DCMI, so no preloaded library sees its DCMI calls.
add_executable(npu-smi tools/npu_smi.cpp tools/smi_chips.cpp tools/smi_tables.cpp $<TARGET_OBJECTS:sim_dcmi_objects>)
sim_ship(npu-smi npu-smi /driver sim_c_sec sim_mmpa sim_drvdsmi_host sim_hal)
configure_file(tools/hccn_tool ${PROJECT_BINARY_DIR}/${sim_folder}/driver/hccn_tool COPYONLY)
install(PROGRAMS tools/hccn_tool DESTINATION ${sim_folder}/driver COMPONENT simulator)

# The two CANN layouts are the same objects, linked differently.
add_library(sim_acl_objects OBJECT cann/acl.cpp)
add_library(sim_acl_impl_objects OBJECT cann/acl_impl.cpp)
add_library(sim_runtime_objects OBJECT
  cann/runtime_device.cpp cann/runtime_memory.cpp cann/queues.cpp cann/runtime_stream.cpp cann/runtime_event.cpp
  cann/runtime_launch.cpp)
set_target_properties(sim_runtime_objects PROPERTIES UNITY_BUILD ON)
set(acl $<TARGET_OBJECTS:sim_acl_objects>)
set(acl_impl $<TARGET_OBJECTS:sim_acl_impl_objects>)
set(runtime $<TARGET_OBJECTS:sim_runtime_objects> cann/release.cpp)

sim_library(sim_runtime_85 runtime /cann-8.5 SOURCES ${runtime} NEEDS sim_hal)
sim_library(sim_acl_impl_85 acl_rt_impl /cann-8.5 SOURCES ${acl_impl} NEEDS sim_runtime_85)
sim_library(sim_acl_rt_85 acl_rt /cann-8.5 SOURCES ${acl} NEEDS sim_acl_impl_85)
sim_library(sim_ascendcl_85 ascendcl /cann-8.5 SOURCES ${acl} NEEDS sim_acl_impl_85)

sim_library(sim_runtime_92 runtime /cann-9.2 SOURCES ${runtime} ${acl_impl} NEEDS sim_hal)
sim_library(sim_acl_rt_92 acl_rt /cann-9.2 SOURCES ${acl} NEEDS sim_runtime_92)
sim_library(sim_ascendcl_92 ascendcl /cann-9.2 SOURCES ${acl} NEEDS sim_runtime_92)

foreach(release 85 92)
  string(REGEX REPLACE "(.)$" ".\\1" version ${release})
  sim_library(sim_opapi_${release} opapi /cann-${version} SOURCES cann/operators.cpp NEEDS sim_ascendcl_${release})
  target_compile_definitions(sim_runtime_${release} PRIVATE CANN_RELEASE=${release})
  target_link_options(sim_runtime_${release} PRIVATE LINKER:-Bsymbolic)
endforeach()

add_executable(npu-demo tools/npu_demo.cpp tools/demo_words.cpp tools/demo_routes.cpp tools/demo_compute.cpp
  tools/demo_models.cpp)
sim_ship(npu-demo npu-demo "" sim_ascendcl_85)
