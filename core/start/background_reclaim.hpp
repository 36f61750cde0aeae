#pragma once

#include "core/config/config.hpp"

namespace vnpu {

// Has a detached process free what ended containers left, so that no start waits for another chip's driver
// calls. It forks and goes on in C++, so only a process with one thread may call it. It never fails.
void reclaim_in_background(const Config& config) noexcept;

}  // namespace vnpu
