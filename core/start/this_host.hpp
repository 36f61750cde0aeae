#pragma once

#include "core/driver/child_driver.hpp"
#include "core/grant/host.hpp"

namespace vnpu {

// This machine with its real driver, which is not touched until something asks it.
struct ThisHost {
  explicit ThisHost(const Config& config)
      : driver(config.driver_prefix, config.driver_timeout), host(config, driver) {}

  ChildDriver driver;
  Host host;
};

// For giving things back, which a broken configuration must not prevent.
[[nodiscard]] inline Config load_config_or_defaults() {
  try {
    PathChecker paths(is_rootless());
    return load_config(paths);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace vnpu
