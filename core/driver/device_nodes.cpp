#include "core/driver/device_nodes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {

bool DeviceNodes::has(const std::string& name) const { return std::ranges::binary_search(names, name); }

bool DeviceNodes::has_device(int id) const {
  return std::ranges::binary_search(is_slice_id(id) ? slices : chips, id);
}

std::vector<int> DeviceNodes::slices_of(int chip) const {
  std::vector<int> ids;
  std::ranges::copy_if(slices, std::back_inserter(ids), [&](int id) { return chip_of(id) == chip; });
  return ids;
}

bool DeviceNodes::is_310b() const { return has("davinci_manager_docker") || has("svm0") || has("ts_aisle"); }

DeviceNodes list_device_nodes(const std::string& folder) {
  DeviceNodes nodes{.names = list_directory(folder)};
  for (const std::string& name : nodes.names) {
    if (!name.starts_with("davinci") && !name.starts_with("vdavinci")) continue;
    const auto number = parse_unsigned(std::string_view(name).substr(name.rfind('i') + 1));
    if (!number || *number > last_device_id) continue;
    const int id = static_cast<int>(*number);
    if (name == node_name(id)) (is_slice_id(id) ? nodes.slices : nodes.chips).push_back(id);
  }
  std::ranges::sort(nodes.chips);
  std::ranges::sort(nodes.slices);
  return nodes;
}

std::string node_name(int id) { return fmt::format("{}davinci{}", is_slice_id(id) ? "v" : "", id); }

std::uint64_t node_identity(const std::string& folder, int id) {
  const auto node = stat_path(fmt::format("{}/{}", folder, node_name(id)));
  return node ? node->st_ino : 0;
}

}  // namespace vnpu
