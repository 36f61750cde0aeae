#include "core/values/device_list.hpp"

#include <set>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

constexpr std::string_view devices_hint =
    "write chip ids such as 0,2-3, or all, auto, auto:N, scheduled or none";

// "Ascend910-4" and "npu-0" are how device plugins name a chip. The model is not compared with the hardware.
std::string_view without_model(std::string_view item) {
  const std::size_t dash = item.find('-');
  const std::string_view model = item.substr(0, dash);
  const bool named = model == "npu" || (model.starts_with("ascend") && model.size() > 6);
  if (dash == std::string_view::npos || !named || contains(item.substr(dash + 1), "-")) return item;
  return item.substr(dash + 1);
}

int parse_id(std::string_view text, std::string_view item, const Setting& setting) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto id = parse_unsigned(text);
  if (!id) throw setting.refuse(fmt::format("{} is not a chip id or range", quote(item)), devices_hint);
  if (*id > last_device_id) {
    throw setting.refuse(fmt::format("{} is above the highest device id, {}", *id, last_device_id),
                         devices_hint);
  }
  return static_cast<int>(*id);
}

std::vector<int> parse_ids(std::string_view text, const Setting& setting) {
  std::set<int> ids;
  for (const std::string_view item : split(text, ",")) {
    const std::string_view range = without_model(item);
    const std::size_t dash = range.find('-');
    const int first = parse_id(range.substr(0, dash), item, setting);
    const int last = dash == std::string_view::npos ? first : parse_id(range.substr(dash + 1), item, setting);
    if (first > last) {
      throw setting.refuse(fmt::format("the range {} runs backwards", quote(item)),
                           fmt::format("write {}-{}", last, first));
    }
    for (int id = first; id <= last; ++id) ids.insert(id);
  }
  if (ids.empty()) throw setting.refuse("it names no chip", devices_hint);
  if (is_slice_id(*ids.begin()) != is_slice_id(*ids.rbegin())) {
    throw setting.refuse("it mixes chips (below 100) with slices (from 100)", "ask for one kind only");
  }
  return {ids.begin(), ids.end()};
}

}  // namespace

bool DeviceSelection::names_slices() const { return !ids.empty() && is_slice_id(ids.front()); }

DeviceSelection parse_devices(const Setting& setting) {
  const std::string text = lower(setting.tidy());
  if (text.empty() || text == "none" || text == "void") return {};
  if (text == "all") return {.kind = DeviceSelection::all};
  if (text == "scheduled") return {.kind = DeviceSelection::scheduled};
  if (text == "auto") return {.kind = DeviceSelection::automatic, .count = 1};
  if (const auto parts = split(text, ":"); parts.size() == 2 && parts[0] == "auto") {
    const auto count = parse_unsigned(parts[1]);
    if (!count || *count < 1 || *count > first_slice_id) {
      throw setting.refuse("the count is not a number from 1 to 100", "write auto:2 for two chips");
    }
    return {.kind = DeviceSelection::automatic, .count = static_cast<int>(*count)};
  }
  return {.kind = DeviceSelection::listed, .ids = parse_ids(text, setting)};
}

}  // namespace vnpu
