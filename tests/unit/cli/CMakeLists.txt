vnpu_add_gtest(cli_tests vnpu_cli)
