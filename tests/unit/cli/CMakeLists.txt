vnpu_add_gtest(cli_tests vnpu_cli)
target_sources(cli_tests PRIVATE ../core/private_log.cpp)
