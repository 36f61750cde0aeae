#include "core/discover/nodes.hpp"

#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace vnpu {
namespace {

constexpr std::array server_nodes{"devmm_svm", "hisi_hdc", "dvpp_cmdlist"};

// Names as plain as "sys" are only the driver's on these boards.
constexpr std::array nodes_of_310b{"dvpp_cmdlist", "svm0", "ts_aisle", "upgrade",        "sys",        "vdec",
                                   "vpc",          "pngd", "venc",     "log_drv",        "acodec",     "ai",
                                   "ao",           "vo",   "hdmi",     "ascend_manager", "user_config"};

constexpr std::array unified_bus_folders{"uburma/", "ummu/"};

std::optional<HostNode> find_node(const std::string& dev_folder, const std::string& name,
                                  const std::string& name_inside) {
  const std::string path = fmt::format("{}/{}", dev_folder, name);
  const auto status = stat_path(path);
  if (!status || !S_ISCHR(status->st_mode)) return std::nullopt;
  return HostNode{path, "/dev/" + name_inside, major(status->st_rdev), minor(status->st_rdev)};
}

HostNode require_node(const std::string& dev_folder, const std::string& name,
                      const std::string& name_inside) {
  auto node = find_node(dev_folder, name, name_inside);
  if (!node) {
    throw Error(fmt::format("cannot attach {}/{}", dev_folder, name),
                "it is missing, or is no character device",
                "remove whatever is there, reload the driver, and run 'vnpuctl doctor'");
  }
  return std::move(*node);
}

// The driver looks for /dev/davinciN, so a slice goes by that name inside.
std::string name_in_container(int id) { return fmt::format("davinci{}", id); }

}  // namespace

HostNode find_device_node(const std::string& dev_folder, int id) {
  return require_node(dev_folder, node_name(id), name_in_container(id));
}

std::vector<DeviceWithNode> find_device_nodes(const std::string& dev_folder,
                                              const std::vector<GrantedDevice>& devices) {
  std::vector<DeviceWithNode> found;
  found.reserve(devices.size());
  for (const GrantedDevice& device : devices)
    found.push_back({device, find_device_node(dev_folder, device.id)});
  return found;
}

DeviceWithNode with_future_node(const GrantedDevice& slice) {
  return {slice, FutureNode{"/dev/" + node_name(slice.id), "/dev/" + name_in_container(slice.id)}};
}

std::vector<HostNode> find_control_nodes(const std::string& dev_folder, const DeviceNodes& present) {
  const char* manager = present.has("davinci_manager_docker") ? "davinci_manager_docker" : "davinci_manager";
  std::vector<HostNode> nodes{require_node(dev_folder, manager, "davinci_manager")};
  const auto add = [&](const std::string& name) {
    if (auto node = find_node(dev_folder, name, name)) nodes.push_back(std::move(*node));
  };
  if (present.is_310b()) {
    std::ranges::for_each(nodes_of_310b, add);
  } else {
    std::ranges::for_each(server_nodes, add);
  }
  for (const char* folder : unified_bus_folders) {
    if (!present.has(folder)) continue;
    for (const std::string& name : list_directory(fmt::format("{}/{}", dev_folder, folder)))
      add(folder + name);
  }
  return nodes;
}

}  // namespace vnpu
