#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

#include "abi/cann.hpp"

namespace vnpu::cann {

inline bool is_cann_92() {
  const char* layout = std::getenv("CANN_LAYOUT");
  return layout != nullptr && std::string_view(layout) == "9.2";
}

// The library's own version of a function that this program interposes.
template <typename Function>
Function* next(Function& /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

class DeviceTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(aclrtSetDevice(1), ok); }
  void TearDown() override { aclrtResetDeviceForce(1); }
};

}  // namespace vnpu::cann
