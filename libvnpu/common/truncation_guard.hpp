#pragma once

#include <cstddef>

namespace vnpu::limiter {

// Touching a mapped file that was truncated raises SIGBUS. From this call on, the given mapping turns into
// private zeros instead, which its readers take for damage. Any other SIGBUS goes where it went before.
// A library can guard one mapping for each device and a few more. The call returns false beyond that.
bool guard_against_truncation(void* address, std::size_t size);

// Call this before the mapping is removed.
void stop_guarding(void* address);

}  // namespace vnpu::limiter
