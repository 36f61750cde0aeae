#include "core/plan/nodes.hpp"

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

constexpr std::array unified_bus_folders{"uburma", "ummu"};

std::optional<Node> find_node(const std::string& dev_folder, const std::string& name,
                              const std::string& name_inside) {
  const std::string path = fmt::format("{}/{}", dev_folder, name);
  const auto status = stat_path(path);
  if (!status || !S_ISCHR(status->st_mode)) return std::nullopt;
  return Node{path, "/dev/" + name_inside, major(status->st_rdev), minor(status->st_rdev)};
}

Node require_node(const std::string& dev_folder, const std::string& name, const std::string& name_inside) {
  auto node = find_node(dev_folder, name, name_inside);
  if (!node) {
    throw Error(fmt::format("cannot attach {}/{}", dev_folder, name),
                "it is missing, or is no character device",
                "remove whatever is there, reload the driver, and run 'vnpuctl doctor'");
  }
  return std::move(*node);
}

Mount node_mount(std::string source, std::string destination) {
  return {std::move(source), std::move(destination), "bind", {"bind", "nosuid", "noexec", "rprivate"}};
}

}  // namespace

// The driver looks for /dev/davinciN, so a slice goes by that name inside.
Node find_device_node(const std::string& dev_folder, int id) {
  return require_node(dev_folder, node_name(id), fmt::format("davinci{}", id));
}

std::vector<Node> find_control_nodes(const std::string& dev_folder, const DeviceNodes& present) {
  const char* manager = present.has("davinci_manager_docker") ? "davinci_manager_docker" : "davinci_manager";
  std::vector<Node> nodes{require_node(dev_folder, manager, "davinci_manager")};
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
      add(fmt::format("{}/{}", folder, name));
  }
  return nodes;
}

void plan_nodes(std::vector<Node> nodes, const Container& container, const std::string& lease_folder,
                Plan& plan) {
  const bool rootless = lease_folder.empty();
  for (Node& node : nodes) {
    if (std::ranges::count(container.device_paths, node.path) != 0) continue;
    const bool users =
        container.binds_dev() || std::ranges::any_of(container.mounts, [&](const Mount& mount) {
          return mount.is_bind() && mount.destination != "/" && is_within(node.path, mount.destination);
        });
    node.allow = !container.privileged && !rootless;
    node.create = !users && !rootless && !container.user_namespace;
    if (!users && rootless) {
      plan.mounts.push_back(node_mount(node.host_path, node.path));
    } else if (!users && container.user_namespace) {
      // There runc binds the host's node of the same name, with the host's mode. A copy can have our name and
      // mode.
      const std::string copy = fmt::format("{}/node{}", lease_folder, plan.nodes.size());
      plan.files.push_back({.kind = GeneratedFile::device,
                            .path = copy,
                            .mode = 0666,
                            .device_number = makedev(node.major, node.minor)});
      plan.mounts.push_back(node_mount(copy, node.path));
    }
    plan.nodes.push_back(std::move(node));
  }
}

}  // namespace vnpu
