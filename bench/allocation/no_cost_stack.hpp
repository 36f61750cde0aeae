#pragma once

#include "abi/cann.hpp"
#include "abi/hal.hpp"

namespace vnpu::bench {

struct EntryPoints {
  decltype(hal::halMemAlloc)* allocate;
  decltype(hal::halMemFree)* free;
  decltype(cann::rtKernelLaunchEx)* launch;
};

// The same functions that the limiters forward to, reached without them.
[[gnu::visibility("default")]] EntryPoints bare_entry_points();

}  // namespace vnpu::bench
