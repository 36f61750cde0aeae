#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/advice.hpp"
#include "core/oci/container.hpp"

// Mistakes that we log and never correct, because the user's values are theirs.
namespace vnpu {

inline constexpr const char* runtime_devices_variable = "ASCEND_RT_VISIBLE_DEVICES";

struct IndexMistake {
  std::string cause;
  std::string right_value;
};

// CANN numbers a container's chips from 0 by ascending id. `visible` holds those ids; `granted` those that
// the container was given, which for a privileged one are fewer.
[[nodiscard]] std::optional<IndexMistake> check_runtime_devices(std::string_view value,
                                                                const std::vector<int>& visible,
                                                                const std::vector<int>& granted);

// The chips and slices that the container will see: those granted and the user's own, or all if it is
// privileged.
[[nodiscard]] std::vector<int> visible_devices(const Container& container, const std::vector<int>& granted,
                                               const std::vector<int>& host_chips);

// `visible` holds the ids of all chips and slices that the container will see.
[[nodiscard]] std::vector<Advice> advise_on_visible(const Container& container,
                                                    const std::vector<int>& granted,
                                                    const std::vector<int>& visible);

// The same for a running container, whose own devices are known by name only.
[[nodiscard]] std::vector<Advice> advise(const Container& container, const std::vector<int>& granted,
                                         const std::vector<int>& host_chips);

}  // namespace vnpu
