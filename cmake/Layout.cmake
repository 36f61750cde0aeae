# The programs find each other and their libraries relative to their own path, so these folders are fixed,
# and the build tree has the same shape as an installed prefix.
set(VNPU_BIN_DIR bin)
set(VNPU_PRIVATE_DIR lib/vnpu-runtime)
set(VNPU_DATA_DIR share/vnpu-runtime)

# Builds a target into <build>/<folder> and installs it into <prefix>/<folder>.
function(vnpu_install target folder component)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target}
    RUNTIME DESTINATION ${folder} COMPONENT ${component}
    LIBRARY DESTINATION ${folder} COMPONENT ${component})
endfunction()

# A systemd unit names its program by a path, which `cmake --install --prefix` decides only at install time.
function(vnpu_install_unit unit component)
  install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    configure_file(\"${PROJECT_SOURCE_DIR}/config/systemd/${unit}.in\" \"${CMAKE_CURRENT_BINARY_DIR}/${unit}\" @ONLY)"
    COMPONENT ${component})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION lib/systemd/system COMPONENT ${component})
endfunction()
