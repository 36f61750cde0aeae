vnpu_add_gtest(core_tests vnpu_shim)
