#pragma once

#include "abi/dcmi.hpp"
#include "abi/hal.hpp"
#include "libvnpu/memory/quota.hpp"

// Turns the driver's figures for a chip into the container's: the limit as the total, and as free what is
// left of it, or what the chip has left if that is less. Doing so twice changes nothing.
namespace vnpu::limiter {

void show_allowance(const Allowance& allowance, hal::MemInfo& info);
void show_allowance(const Allowance& allowance, dcmi::HbmInfo& info);
void show_allowance(const Allowance& allowance, dcmi::MemoryInfo& info);

}  // namespace vnpu::limiter
