# Nothing is installed outside the prefix. The packages copy config.json to /etc/vnpu-runtime.
install(DIRECTORY ./ DESTINATION ${VNPU_DATA_DIR} COMPONENT runtime
  PATTERN CMakeLists.txt EXCLUDE PATTERN systemd EXCLUDE PATTERN bash-completion EXCLUDE)
install(FILES bash-completion/vnpuctl DESTINATION share/bash-completion/completions COMPONENT runtime)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/man/ DESTINATION share/man/man1 COMPONENT runtime
  PATTERN vnpu-sim.1 EXCLUDE PATTERN vnpu-device-plugin.1 EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/docs/man/vnpu-sim.1 DESTINATION share/man/man1 COMPONENT simulator)

foreach(unit vnpu-gc.service vnpu-gc.timer vnpu-monitor.service)
  vnpu_install_unit(${unit} runtime)
endforeach()
