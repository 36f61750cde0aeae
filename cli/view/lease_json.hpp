#pragma once

#include "core/base/json.hpp"
#include "core/lease/lease.hpp"

namespace vnpu {

// The keys that name a lease and its container in every JSON view: "lease", "container" and "pod".
[[nodiscard]] Json holder_json(const Lease& lease);

// The keys that describe one of a lease's devices.
[[nodiscard]] Json granted_json(const Lease& lease, const GrantedDevice& device);

// What is unknown or unset is null in every view.
template <class Value>
[[nodiscard]] Json value_or_null(bool known, const Value& value) {
  return known ? Json(value) : Json();
}
[[nodiscard]] Json device_json(const GrantedDevice& device, const std::optional<std::string>& slice_template);

// The holder, with its devices under the key "devices".
[[nodiscard]] Json lease_with_devices_json(const Lease& lease);

}  // namespace vnpu
