// Older drivers lack this function.

#include "abi/hal.hpp"
#include "tests/unit/libvnpu/fake/fake_stack.hpp"

vnpu::hal::Status vnpu::hal::halDeviceClose(std::uint32_t, CloseOptions*) { return fake::close_device(); }
