#pragma once

namespace vnpu {

struct StatusOptions {
  bool watch = false;
  int interval_seconds = 2;
  bool json = false;
};

[[nodiscard]] int run_status(const StatusOptions& options);

}  // namespace vnpu
