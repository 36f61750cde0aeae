#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/priority.hpp"

namespace vnpu {

enum class PoolMode { exclusive, shared, sliced };

// A set of chips that the operator has set aside for one kind of use.
struct Pool {
  std::string name;
  std::vector<int> chips;   // Ascending. No chip is in two pools.
  bool every_chip = false;  // It says "all", and then `chips` is empty.
  PoolMode mode = PoolMode::exclusive;
  std::optional<std::string> slice_template;  // The only template of a sliced pool.
  bool open_to_auto = true;                   // Otherwise `auto` comes here only if it names the pool.
  std::optional<int> weight;                  // With it, every container here takes part in compute sharing.
  Priority max_priority = Priority::high;

  [[nodiscard]] bool has(int chip) const;
  bool operator==(const Pool&) const = default;
};

// "exclusive", "shared" or "sliced".
[[nodiscard]] std::string_view name_of(PoolMode mode);

// A parser keeps only the last of two equal keys, which would drop a pool or one of its rules. Release 0.1.0
// accepted repeats of the other keys. The text must be valid JSON.
void refuse_repeated_pool_keys(std::string_view config_text);

class ConfigSection;

// Reads the key "pools" of the configuration's top level. The result is ordered by name.
[[nodiscard]] std::vector<Pool> read_pools(ConfigSection& top);

}  // namespace vnpu
