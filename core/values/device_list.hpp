#pragma once

#include <vector>

#include "core/values/setting.hpp"

namespace vnpu {

struct DeviceSelection {
  enum Kind { none, listed, all, automatic, scheduled };

  Kind kind = none;
  std::vector<int> ids;  // For `listed`: ascending, each once, and either all chips or all slices.
  int count = 0;         // For `automatic`.

  [[nodiscard]] bool names_slices() const;
  bool operator==(const DeviceSelection&) const = default;
};

[[nodiscard]] DeviceSelection parse_devices(const Setting& setting);

}  // namespace vnpu
