#pragma once

#include <string>
#include <vector>

namespace vnpu {

// What an engine's configuration files say. A running engine may not have loaded them yet.
struct EngineStatus {
  std::string engine;           // As `vnpuctl configure` spells it.
  bool present = false;         // Its program or its configuration is on this host.
  std::string config_file;      // The file that names the runtime 'ascend', else the engine's main file.
  std::string ascend_path;      // The program behind the runtime 'ascend'; empty if there is no such runtime.
  std::string default_runtime;  // Empty for the engine's built-in choice.
  std::string default_path;     // The program behind it, if the files name one.
  std::string problem;          // Why the files cannot be read, as an error line; else empty.
};

// One entry for each engine that `vnpuctl configure` knows. Changes nothing, and a bad file is no exception.
[[nodiscard]] std::vector<EngineStatus> engine_statuses();

}  // namespace vnpu
