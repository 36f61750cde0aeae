if(VNPU_DEVICE_PLUGIN)
  vnpu_add_gtest(device_plugin_tests vnpu_plugin_model)
endif()
