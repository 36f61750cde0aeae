#pragma once

namespace vnpu {

struct GcOptions {
  bool dry_run = false;
  bool json = false;
};

[[nodiscard]] int run_gc(const GcOptions& options);

}  // namespace vnpu
