find_package(Threads REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

# What every program that links vnpu_core gets.
add_library(vnpu_libraries INTERFACE)
target_link_libraries(vnpu_libraries INTERFACE nlohmann_json::nlohmann_json)
if(VNPU_SELF_CONTAINED)
  # Headers only: spdlog's own header-only target would still link the shared fmt.
  target_include_directories(vnpu_libraries SYSTEM INTERFACE
    $<TARGET_PROPERTY:spdlog::spdlog,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(vnpu_libraries INTERFACE SPDLOG_FMT_EXTERNAL)
  target_link_libraries(vnpu_libraries INTERFACE fmt::fmt-header-only Threads::Threads)
  target_link_options(vnpu_libraries INTERFACE
    "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:VNPU_STATIC>>>:-static-libstdc++;-static-libgcc>")
else()
  target_link_libraries(vnpu_libraries INTERFACE spdlog::spdlog fmt::fmt)
endif()
