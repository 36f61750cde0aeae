#pragma once

#include <string>
#include <vector>

#include "core/driver/chip_table.hpp"
#include "core/request/request.hpp"

// Which template a request means on a chip. Pure functions of plain values.
namespace vnpu {

struct SliceChoice {
  SliceTemplate shape;  // Only the name, on a chip that the table does not know.
  std::uint64_t memory_limit = 0;
};

// The templates to offer the driver, best first: the named one, or for `auto` those that hold the memory
// asked for, from the smallest up. Throws the line to show if there is none.
[[nodiscard]] std::vector<SliceChoice> choose_templates(const Request& request, const Chip& chip,
                                                        const ChipModel* model);

// The soft limit inside a slice of this size, or 0 for none. Refuses one above the size.
[[nodiscard]] std::uint64_t limit_in_slice(const Request& request, const std::string& template_name,
                                           std::uint64_t slice_bytes);

// The size that a template is sold as on this chip. The 310P also comes with twice the memory.
[[nodiscard]] std::uint64_t size_on_chip(const SliceTemplate& shape, const Chip& chip,
                                         const ChipModel& model);

}  // namespace vnpu
