#pragma once

#include "core/decide/inputs.hpp"

namespace vnpu {

struct NamedDevices {
  std::vector<int> ids;  // Ascending. Each has a device node.
  std::vector<std::string> warnings;
};

// The devices that a request names by number, by die id or as `all`, or else a refusal or a question.
[[nodiscard]] std::variant<NamedDevices, Verdict> find_named_devices(const DecisionInputs& in);

// The refusal for a chip that this host has had, and that has no device node now.
[[nodiscard]] Refusal chip_is_missing(int chip);

}  // namespace vnpu
