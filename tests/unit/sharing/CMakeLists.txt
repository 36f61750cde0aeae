# These run on the model in bench/compute, which mounts file systems and changes its root.
if(NOT CMAKE_CROSSCOMPILING)
  vnpu_add_gtest(sharing_tests sharing_model)
  set_target_properties(sharing_tests PROPERTIES UNITY_BUILD ON)
endif()
