# Nothing is installed outside the prefix. The packages copy config.json to /etc/vnpu-runtime.
install(DIRECTORY ./ DESTINATION ${VNPU_DATA_DIR} COMPONENT runtime
  PATTERN CMakeLists.txt EXCLUDE PATTERN systemd EXCLUDE PATTERN bash-completion EXCLUDE)
install(FILES bash-completion/vnpuctl DESTINATION share/bash-completion/completions COMPONENT runtime)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/man/ DESTINATION share/man/man1 COMPONENT runtime
  PATTERN vnpu-sim.1 EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/docs/man/vnpu-sim.1 DESTINATION share/man/man1 COMPONENT simulator)

# The units name vnpuctl by its path, which `cmake --install --prefix` decides only at install time.
foreach(unit vnpu-gc.service vnpu-gc.timer vnpu-monitor.service)
  install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/${unit}.in\" \"${CMAKE_CURRENT_BINARY_DIR}/${unit}\" @ONLY)"
    COMPONENT runtime)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION lib/systemd/system COMPONENT runtime)
endforeach()
