#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/driver/chip_table.hpp"
#include "core/request/request.hpp"

// Which template a request means on a chip.
namespace vnpu {

struct SliceChoice {
  SliceTemplate shape;  // Only the name, on a chip that the table does not know.
  std::uint64_t memory_limit = 0;
};

using SliceChoices = std::variant<std::vector<SliceChoice>, Refusal>;

// The templates to offer the driver, best first: the named one, or for `auto` those that hold the memory
// asked for, from the smallest up. The list is never empty.
[[nodiscard]] SliceChoices choose_templates(const Request& request, const Chip& chip, const ChipModel* model);

// Refuses a memory limit above the size of its slice.
[[nodiscard]] std::optional<Refusal> check_limit_in_slice(const Request& request,
                                                          const std::string& template_name,
                                                          std::uint64_t slice_bytes);

// "vir05_1c_16g (16 GiB), vir10_3c_32g (32 GiB)".
[[nodiscard]] std::string list_templates(const ChipModel& model);

// The size that a template is sold as on this chip. The 310P also comes with twice the memory.
[[nodiscard]] std::uint64_t size_on_chip(const SliceTemplate& shape, const Chip& chip,
                                         const ChipModel& model);

}  // namespace vnpu
