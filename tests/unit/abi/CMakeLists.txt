vnpu_add_gtest(abi_tests)
