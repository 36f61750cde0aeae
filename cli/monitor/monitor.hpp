#pragma once

#include <string>

namespace vnpu {

struct MonitorOptions {
  std::string listen;  // Empty for the configured address.
  int interval_seconds = 5;
  bool once = false;
};

[[nodiscard]] int run_monitor(const MonitorOptions& options);

}  // namespace vnpu
