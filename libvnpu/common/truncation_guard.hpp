#pragma once

#include <cstddef>

namespace vnpu::limiter {

// Touching a mapped file that was truncated raises SIGBUS. From this call on, the given mapping turns into
// private zeros instead, which its readers take for damage. Any other SIGBUS goes where it went before.
// One mapping at a time; null ends the watch.
void guard_against_truncation(void* address, std::size_t size);

}  // namespace vnpu::limiter
