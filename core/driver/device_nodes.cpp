#include "core/driver/device_nodes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

std::optional<int> id_in_name(std::string_view name) {
  constexpr std::string_view stem = "davinci";
  if (name.starts_with('v')) name.remove_prefix(1);
  const auto id = name.starts_with(stem) ? parse_unsigned(name.substr(stem.size())) : std::nullopt;
  return id && *id <= last_device_id ? std::optional(static_cast<int>(*id)) : std::nullopt;
}

}  // namespace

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
  // `docker run -v` of a missing node leaves a directory of that name, which must not pass for the node.
  DeviceNodes nodes{.names = list_directory(folder, MarkDirectories::with_slash)};
  for (const std::string& name : nodes.names) {
    const auto id = id_in_name(name);
    if (id && name == node_name(*id)) (is_slice_id(*id) ? nodes.slices : nodes.chips).push_back(*id);
  }
  std::ranges::sort(nodes.chips);
  std::ranges::sort(nodes.slices);
  return nodes;
}

std::optional<Refusal> check_place_of_node(const DeviceNodes& nodes, const std::string& name) {
  if (!nodes.has(name + "/")) return std::nullopt;
  return Refusal{RefusalKind::host_fault, "cannot attach /dev/" + name,
                 "it is a directory, which 'docker run -v' leaves where a device node is missing",
                 "remove that directory, and reload the driver or reboot"};
}

Refusal missing_node(const DeviceNodes& nodes, const std::string& name) {
  if (auto blocked = check_place_of_node(nodes, name)) return *blocked;
  return {RefusalKind::host_fault, "cannot attach NPUs",
          fmt::format("the Ascend driver has not made /dev/{}", name),
          "check that it is loaded with 'npu-smi info', and run 'vnpuctl doctor'"};
}

std::string node_name(int id) { return fmt::format("{}davinci{}", is_slice_id(id) ? "v" : "", id); }

std::optional<int> device_id_of(std::string_view path) {
  constexpr std::string_view folder = "/dev/";
  return path.starts_with(folder) ? id_in_name(path.substr(folder.size())) : std::nullopt;
}

std::uint64_t node_identity(const std::string& folder, int id) {
  const auto node = stat_path(fmt::format("{}/{}", folder, node_name(id)));
  return node ? node->st_ino : 0;
}

}  // namespace vnpu
