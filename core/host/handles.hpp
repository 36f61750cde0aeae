#pragma once

#include <chrono>
#include <string>

#include "core/config/config.hpp"
#include "core/driver/child_driver.hpp"
#include "core/lease/store.hpp"

namespace vnpu {

// How a machine is reached. It holds no facts and no rules: those are in Snapshot and decide().
struct HostHandles {
  Config config;
  Driver& driver;
  LeaseStore store{};
  std::string dev_folder = "/dev";
  // How long a passing failure of the driver is retried. Docker never retries a start that has failed.
  std::chrono::milliseconds retry_for = config.driver_timeout;
};

// This machine with its real driver, which is not started until something asks it.
struct ThisHost {
  explicit ThisHost(const Config& config)
      : driver(config.driver_prefix, config.driver_timeout), host{config, driver} {}

  ChildDriver driver;
  HostHandles host;
};

}  // namespace vnpu
