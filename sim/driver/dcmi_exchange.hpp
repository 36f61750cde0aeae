#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/protocol.hpp"

namespace vnpu::dcmi {

using Args = std::array<std::int64_t, 5>;

// Sends a DCMI call to the daemon, and returns a DCMI code.
int exchange(const char* function, const Args& args, sim::Reply& reply, const void* input = nullptr,
             std::size_t size = 0);

}  // namespace vnpu::dcmi
