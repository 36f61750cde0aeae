#pragma once

#include "libvnpu/memory/holdings.hpp"
#include "libvnpu/memory/quota.hpp"

namespace vnpu::limiter {

extern constinit Quota quota;
extern constinit Holdings holdings;

// While a DCMI hook waits for the driver, the DSMI hooks below it leave the figures to that hook.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool inside_dcmi_hook = false;

}  // namespace vnpu::limiter
