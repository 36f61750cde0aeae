#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/trust.hpp"
#include "core/driver/facts.hpp"

namespace vnpu {

// An operator's own table, which replaces the built-in config/chips.json.
inline constexpr const char* chip_table_file = "/etc/vnpu-runtime/chips.json";

struct SliceTemplate {
  std::string name;
  int aicore = 0;
  int aicpu = 0;
  std::uint64_t memory_bytes = 0;

  // By the driver's count of what is free. The driver may still refuse, and has the last word.
  [[nodiscard]] bool fits(const ChipSlices& chip) const;
};

// CANN gives programs 60.96 GiB of a 64 GiB chip, and each process has some overhead of its own.
inline constexpr int default_reserve_percent = 5;

// What DCMI does not tell about a kind of chip.
struct ChipModel {
  std::vector<std::string> names;  // DCMI's chip names. A final '*' matches any ending.
  int aicore = 0;                  // Set where one name covers parts with different templates.
  std::uint64_t memory_bytes = 0;  // Of the part that the template sizes are for.
  int slice_ids = 16;
  int reserve_percent = default_reserve_percent;  // The part of its memory that programs cannot have.
  int fabric_group = 0;                  // How many neighbours are linked, where DCMI has no topology call.
  std::vector<SliceTemplate> templates;  // Smallest first. None if it cannot be sliced.

  [[nodiscard]] const SliceTemplate* find(std::string_view template_name) const;
};

struct ChipTable {
  std::vector<ChipModel> models;

  // Null for a chip newer than the table.
  [[nodiscard]] const ChipModel* find(const Chip& chip) const;
  // The memory that programs can have on this chip, in whole MiB.
  [[nodiscard]] std::uint64_t usable_memory(const Chip& chip) const;
};

[[nodiscard]] ChipTable parse_chip_table(std::string_view text);
[[nodiscard]] ChipTable built_in_chip_table();
[[nodiscard]] ChipTable load_chip_table(PathChecker& paths);

}  // namespace vnpu
