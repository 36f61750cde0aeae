#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/trust.hpp"
#include "core/config/pools.hpp"

namespace vnpu {

inline constexpr const char* config_file = "/etc/vnpu-runtime/config.json";
inline constexpr std::size_t max_config_bytes = 1 << 20;

enum class Placement { pack, spread };
enum class Allocation { open, kubelet };

// config/config.json describes each key.
struct Config {
  std::string runtime;
  std::string driver_prefix;
  std::chrono::seconds driver_timeout{30};
  std::chrono::seconds device_wait{10};
  std::vector<std::string> add_mounts;
  std::vector<std::string> drop_mounts;
  std::optional<std::vector<int>> allowed_devices;
  Allocation allocation = Allocation::open;
  std::string kubelet_root = "/var/lib/kubelet";
  Placement placement = Placement::pack;
  double overcommit = 1;
  double max_memory_share = 1;
  std::vector<Pool> pools;
  std::string monitor_listen = "127.0.0.1:9394";
  bool monitor_kills = false;

  [[nodiscard]] bool allows(int chip) const;
  // Each is null if there is no such pool.
  [[nodiscard]] const Pool* pool_of(int chip) const;
  [[nodiscard]] const Pool* pool_named(const std::string& name) const;
  bool operator==(const Config&) const = default;
};

[[nodiscard]] Config parse_config(std::string_view text);

// The host's configuration, or the defaults if it has none.
[[nodiscard]] Config load_config(PathChecker& paths);

struct LoadedConfig {
  Config config;
  std::optional<Refusal> problem;  // If there is one, `config` holds the defaults.
};

// For work that a broken configuration must not prevent, such as giving things back or looking at the host.
[[nodiscard]] LoadedConfig load_config_or_defaults();

// The "runtime" key alone, whatever mistakes the other keys hold. Throws if the text is not JSON.
[[nodiscard]] std::string configured_runtime(std::string_view text);

}  // namespace vnpu
