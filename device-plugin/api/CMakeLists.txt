find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# The code is generated when CMake configures, because scripts/lint.sh reads it without building.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(sources)
foreach(name device_plugin pod_resources)
  set(proto ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto})
  if(${proto} IS_NEWER_THAN ${generated}/${name}.pb.cc OR ${PROTOC} IS_NEWER_THAN ${generated}/${name}.pb.cc)
    file(MAKE_DIRECTORY ${generated})
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${PROTOC} --proto_path ${CMAKE_CURRENT_SOURCE_DIR}
      --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} --cpp_out ${generated} --grpc_out ${generated} ${proto})
  endif()
  list(APPEND sources ${generated}/${name}.pb.cc ${generated}/${name}.grpc.pb.cc)
endforeach()

add_library(vnpu_kubelet_api STATIC ${sources})
set_target_properties(vnpu_kubelet_api PROPERTIES UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(vnpu_kubelet_api PRIVATE -w)
target_compile_definitions(vnpu_kubelet_api PUBLIC GRPC_USE_PROTO_LITE)
target_include_directories(vnpu_kubelet_api SYSTEM PUBLIC ${generated})

# kubelet's sockets carry no TLS, so the plugin takes the form of gRPC that needs no OpenSSL.
if(link_statically)
  find_path(GRPC_ARCHIVE_DIR libgrpc++_unsecure.a PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE})
endif()
if(link_statically AND GRPC_ARCHIVE_DIR)
  # Debian's grpc++_unsecure.pc does not name the libraries that the archives need. They go by their paths, because
  # a link directory becomes a RUNPATH, with which a static PIE crashes as it starts.
  set(archives grpc++_unsecure grpc_unsecure gpr upb address_sorting re2 cares z protobuf-lite)
  list(TRANSFORM archives REPLACE ".+" "${GRPC_ARCHIVE_DIR}/lib\\0.a")
  file(GLOB abseil ${GRPC_ARCHIVE_DIR}/libabsl_*.a)
  # The linker warns of gRPC's name lookups, which a program that uses only Unix sockets never makes.
  target_link_libraries(vnpu_kubelet_api PUBLIC -Wl,--start-group ${archives} ${abseil} -Wl,--end-group)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++_unsecure protobuf-lite)
  target_link_libraries(vnpu_kubelet_api PUBLIC PkgConfig::GRPC)
endif()
