#pragma once

#include "libvnpu/memory/holdings.hpp"
#include "libvnpu/memory/quota.hpp"

namespace vnpu::limiter {

extern constinit Quota quota;
extern constinit Holdings holdings;

}  // namespace vnpu::limiter
