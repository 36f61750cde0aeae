#pragma once

#include "abi/dcmi.hpp"
#include "abi/dsmi.hpp"
#include "abi/hal.hpp"
#include "libvnpu/memory/quota.hpp"

// These functions turn the driver's figures for a chip into the container's. The total becomes the limit. The
// free memory becomes what is left of the limit, or what the chip has left if that is less.
namespace vnpu::limiter {

struct PercentInUse {
  std::uint32_t percent;
};

void show_allowance(const Allowance& allowance, hal::MemInfo& info);
void show_allowance(const Allowance& allowance, dcmi::HbmInfo& info);
void show_allowance(const Allowance& allowance, dcmi::MemoryInfo& info);
void show_allowance(const Allowance& allowance, dsmi::HbmInfo& info);
void show_allowance(const Allowance& allowance, dsmi::HbmSizes& info);
void show_allowance(const Allowance& allowance, dsmi::MemoryInfo& info);
void show_allowance(const Allowance& allowance, dsmi::MemoryInfoV2& info);
void show_allowance(const Allowance& allowance, PercentInUse& info);

}  // namespace vnpu::limiter
