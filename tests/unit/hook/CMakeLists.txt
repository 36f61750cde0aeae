vnpu_add_gtest(hook_test vnpu_hook)
