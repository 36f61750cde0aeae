#include "cli/commands/chip_argument.hpp"

#include <algorithm>

#include "cli/view/table.hpp"
#include "core/values/device_list.hpp"

namespace vnpu {

std::vector<int> chips_in_argument(const std::string& text, const std::vector<int>& present) {
  const Setting setting{"CHIPS", text};
  const DeviceSelection selection = parse_devices(setting);
  if (present.empty()) throw setting.refuse("this host has no chips", "run 'vnpuctl doctor'");
  const std::string fix = fmt::format("choose from {}, or say all", id_ranges(present));
  if (selection.kind == DeviceSelection::all) return present;
  if (selection.kind != DeviceSelection::listed) throw setting.refuse("it names no chip", fix);
  for (const int id : selection.ids) {
    if (std::ranges::count(present, id) == 0)
      throw setting.refuse(fmt::format("this host has no chip {}", id), fix);
  }
  return selection.ids;
}

std::string name_chips(const std::vector<int>& ascending) {
  return fmt::format("chip{} {}", ascending.size() > 1 ? "s" : "", id_ranges(ascending));
}

}  // namespace vnpu
