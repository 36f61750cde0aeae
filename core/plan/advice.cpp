#include "core/plan/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/ids.hpp"
#include "core/values/setting.hpp"

namespace vnpu {
namespace {

std::string positions_of(const std::vector<int>& ids, const std::vector<int>& visible) {
  std::vector<int> positions;
  for (std::size_t position = 0; position < visible.size(); ++position) {
    if (std::ranges::count(ids, visible[position]) != 0) positions.push_back(static_cast<int>(position));
  }
  return join(positions, ",");
}

}  // namespace

std::optional<IndexMistake> check_runtime_devices(std::string_view value, const std::vector<int>& visible,
                                                  const std::vector<int>& granted) {
  std::vector<int> numbers;
  for (const std::string_view item : split(value.substr(0, max_value_bytes), ",")) {
    const auto number = parse_unsigned(item);
    if (!number || *number > last_device_id)
      return IndexMistake{"it is not a list of indices", positions_of(granted, visible)};
    numbers.push_back(static_cast<int>(*number));
  }
  const std::set<int> distinct(numbers.begin(), numbers.end());
  const std::vector<int> ascending(distinct.begin(), distinct.end());
  if (!ascending.empty() && ascending.back() >= static_cast<int>(visible.size())) {
    const bool physical = std::ranges::includes(visible, ascending);
    return IndexMistake{fmt::format("{}, but inside the container chips count from 0 to {}",
                                    physical ? "it holds physical ids" : "it names a chip that is not there",
                                    visible.size() - 1),
                        positions_of(physical ? ascending : granted, visible)};
  }
  if (numbers != ascending)
    return IndexMistake{"CANN needs ascending order without repeats", join(ascending, ",")};
  return std::nullopt;
}

std::vector<int> visible_devices(const Container& container, const std::vector<int>& granted,
                                 const std::vector<int>& host_chips) {
  if (container.privileged) return host_chips;
  std::set<int> ids(granted.begin(), granted.end());
  for (const std::string_view path : container.device_paths) {
    if (const auto id = device_id_of(path)) ids.insert(*id);
  }
  return {ids.begin(), ids.end()};
}

std::vector<Advice> advise(const Container& container, const std::vector<int>& granted,
                           const std::vector<int>& host_chips) {
  return advise_on_visible(container, granted, visible_devices(container, granted, host_chips));
}

std::vector<Advice> advise_on_visible(const Container& container, const std::vector<int>& granted,
                                      const std::vector<int>& visible) {
  std::vector<Advice> warnings;
  const std::string indices = value_in(container.env, runtime_devices_variable);
  if (visible.size() > granted.size() && trim(indices).empty()) {
    warnings.push_back(
        {fmt::format("it sees {} chips though {} were named, because {}", visible.size(), granted.size(),
                     container.privileged ? "it is privileged" : "it has devices of its own"),
         fmt::format("to use only those, set {}={}", runtime_devices_variable,
                     positions_of(granted, visible))});
  }
  if (container.has_every_capability && !container.privileged) {
    warnings.push_back({"it has every capability, so on cgroup v2 the driver shows its root user every chip",
                        "replace --cap-add=ALL with those that it needs"});
  }
  if (container.privileged && !container.runs_as_root) {
    warnings.push_back(
        {"it is privileged but not root, so to the driver it is an ordinary container that claims every chip",
         "drop --privileged"});
  }
  if (const auto mistake = check_runtime_devices(indices, visible, granted)) {
    warnings.push_back(
        {fmt::format("{}={} will not work: {}", runtime_devices_variable, quote(indices), mistake->cause),
         fmt::format("use {}={}", runtime_devices_variable, mistake->right_value)});
  }
  return warnings;
}

}  // namespace vnpu
