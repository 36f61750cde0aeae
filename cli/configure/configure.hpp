#pragma once

#include <string>

namespace vnpu {

struct ConfigureOptions {
  std::string engine;       // An engine's name, or "all" with `remove`.
  std::string config_file;  // Empty for the engine's own file.
  bool make_default = false;
  bool dry_run = false;
  bool remove = false;
  bool restart = false;
  bool json = false;
};

[[nodiscard]] int run_configure(const ConfigureOptions& options);

}  // namespace vnpu
