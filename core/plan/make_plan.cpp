#include "core/plan/make_plan.hpp"

#include <sys/sysmacros.h>

#include <algorithm>
#include <set>

#include "abi/container_layout.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/plan/advice.hpp"
#include "core/plan/limiter.hpp"
#include "core/plan/loader_path.hpp"

namespace vnpu {
namespace {

Mount node_mount(std::string source, std::string destination) {
  return {std::move(source), std::move(destination), "bind", {"bind", "nosuid", "noexec", "rprivate"}};
}

// The user's own devices and mounts win. The rest is added in the way that the container's namespaces allow.
void plan_node(const HostNode& node, const Container& container, const PlanMode& mode, Plan& plan) {
  if (std::ranges::count(container.device_paths, node.path) != 0) return;
  const bool rootless = std::holds_alternative<Rootless>(mode);
  const auto* lease = std::get_if<LeaseDirectory>(&mode);
  const bool mounted_by_user =
      container.binds_dev() || std::ranges::any_of(container.mounts, [&](const Mount& mount) {
        return mount.is_bind() && mount.destination != "/" && is_within(node.path, mount.destination);
      });
  if (!mounted_by_user && rootless) {
    plan.mounts.push_back(node_mount(node.host_path, node.path));
  } else if (!mounted_by_user && container.user_namespace && lease != nullptr) {
    // In a user namespace runc binds the host's node of the same name, with the host's mode. A copy can have
    // our name and mode.
    const std::string copy = fmt::format("{}/node{}", lease->path, plan.nodes.size());
    plan.files_directory = lease->path;
    plan.files.push_back({.kind = GeneratedFile::device,
                          .path = copy,
                          .mode = 0666,
                          .device_number = makedev(node.major, node.minor)});
    plan.mounts.push_back(node_mount(copy, node.path));
  }
  plan.nodes.push_back({.host_path = node.host_path,
                        .path = node.path,
                        .major = node.major,
                        .minor = node.minor,
                        .create = !mounted_by_user && !rootless && !container.user_namespace,
                        .allow = !container.privileged && !rootless});
}

// Returns whether the container has the device already, under the name of some chip.
bool has_own_node(int id, const HostNode& node, const Request& request) {
  for (const OwnDevice& own : request.own_devices) {
    if (own.path != node.path || own.id == id) continue;
    throw bad_request(
        fmt::format("cannot attach {}", node.host_path),
        fmt::format("the container's own {} is the host's /dev/{}", own.path, node_name(own.id)),
        fmt::format("drop that --device or -v, or set {} to {}", devices_variable, own.id));
  }
  return std::ranges::any_of(request.own_devices, [&](const OwnDevice& own) {
    return own.id == id && own.allowed && own.path.starts_with("/dev/davinci") && device_id_of(own.path);
  });
}

// The runtime would fail on a mount whose place in the image is of the other kind.
std::vector<Mount> mounts_that_fit(const Container& container, const HostFiles& files, Plan& plan) {
  std::vector<Mount> mounts;
  for (const Mount& mount : files.driver.mounts) {
    if (container.mounts_over(mount.destination)) continue;
    if (!files.image || !files.image->taken_paths.contains(mount.destination)) {
      mounts.push_back(mount);
      continue;
    }
    const std::string cause = files.driver.directories.contains(mount.source)
                                  ? "the image has a file where that directory belongs"
                                  : "the image has a directory there, or a file on the way";
    const auto lies_in_mount = [&](const std::string& path) { return is_within(path, mount.destination); };
    if (std::ranges::any_of(files.driver.library_directories, lies_in_mount))
      throw bad_request("cannot mount " + mount.destination, cause, "remove it from the image");
    plan.advice.push_back(
        {fmt::format("left out {}: {}", mount.destination, cause), "remove it from the image"});
  }
  return mounts;
}

// Where /etc/ld.so.preload can be replaced under our mount, the environment names the libraries too. musl's
// loader ignores the file, and would refuse to run anything with our libraries in the variable.
void add_preload_variable(const Container& container, const Request& request, const HostFiles& files,
                          EnvironmentEdits& edits) {
  if (!files.limiter || !files.limiter->earlier_preload.is_replaceable ||
      (files.image && files.image->uses_musl))
    return;
  std::vector<std::string> libraries;
  // Sanitizers must come first, so the container's own entries do.
  if (const std::string own = value_in(container.env, "LD_PRELOAD"); !own.empty()) libraries.push_back(own);
  if (request.limits_memory()) libraries.emplace_back(container_layout::memory_library);
  if (request.compute_percent != 0 || request.shares_by_weight())
    libraries.emplace_back(container_layout::compute_library);
  edits.set["LD_PRELOAD"] = join(libraries, ":");
}

std::vector<int> ids_in_sight(const Container& container, const Request& request, const HostFiles& files,
                              const std::vector<int>& granted) {
  if (container.privileged) return files.chips;
  std::set<int> ids(granted.begin(), granted.end());
  for (const OwnDevice& own : request.own_devices) ids.insert(own.id);
  return {ids.begin(), ids.end()};
}

void plan_limits(const Request& request, const std::vector<GrantedDevice>& devices, const HostFiles& files,
                 const PlanMode& mode, Plan& plan) {
  if (std::ranges::none_of(devices, &GrantedDevice::is_limited)) return;
  const auto* lease = std::get_if<LeaseDirectory>(&mode);
  if (lease == nullptr || !files.limiter)
    throw std::logic_error("a limit needs a lease and the limiter's files");
  plan_limiter(devices, request.memory_by_scheduler || request.granted_by_plugin, *files.limiter, lease->path,
               plan);
}

// A user namespace inherits these flags for good, and the container would start with a library or nodes that
// do not work.
void check_directory_suits(const Plan& plan, const LeaseDirectory& directory) {
  for (const GeneratedFile& file : plan.files) {
    const bool device = file.kind == GeneratedFile::device && directory.nodev;
    const bool library = file.path.ends_with(".so") && directory.noexec;
    if (!device && !library) continue;
    throw Error("cannot give NPUs to a container in a user namespace",
                fmt::format("{} is mounted {}", parent_path(parent_path(directory.path)),
                            device ? "nodev" : "noexec"),
                "mount that directory with dev and exec");
  }
}

}  // namespace

EnvironmentEdits runtime_marker() { return {.set = {{"ASCEND_DOCKER_RUNTIME", "True"}}}; }

Plan plan_without_npu(const Container& container, const std::vector<Mount>& engine_sockets) {
  Plan plan{.environment = runtime_marker()};
  for (const Mount& mount : engine_sockets) {
    if (!container.mounts_over(mount.destination)) plan.mounts.push_back(mount);
  }
  return plan;
}

EnvironmentEdits plan_environment(const Container& container, const Request& request, const HostFiles& files,
                                  const std::vector<int>& granted_ids) {
  EnvironmentEdits edits = runtime_marker();
  add_library_path(files.driver, edits);
  add_preload_variable(container, request, files, edits);
  if (request.wants_slice()) edits.set[options_variable] = request.mount_driver ? "VIRTUAL" : "NODRV,VIRTUAL";
  // Programs in the container expect ids in this variable, and not a word such as "auto".
  if (!variable_holds_ids(container)) {
    std::vector<int> shown = granted_ids;
    if (!request.slice_template.empty()) std::ranges::transform(shown, shown.begin(), chip_of);
    edits.set[devices_variable] = join(shown, ",");
  }
  return edits;
}

Plan make_plan(const Container& container, const Request& request, const std::vector<DeviceWithNode>& devices,
               const HostFiles& files, const PlanMode& mode) {
  Plan plan = plan_without_npu(container, files.engine_sockets);
  std::vector<GrantedDevice> granted;
  std::vector<int> ids;
  for (const DeviceWithNode& device : devices) {
    granted.push_back(device.granted);
    ids.push_back(device.granted.id);
    if (const auto* node = std::get_if<HostNode>(&device.node)) {
      if (!has_own_node(device.granted.id, *node, request)) plan_node(*node, container, mode, plan);
    } else {
      plan.future_nodes.push_back(std::get<FutureNode>(device.node));
    }
  }
  for (const HostNode& node : files.control_nodes) plan_node(node, container, mode, plan);
  for (Mount& mount : mounts_that_fit(container, files, plan)) plan.mounts.push_back(std::move(mount));
  plan_library_links(container, files, plan);
  plan_limits(request, granted, files, mode, plan);
  if (const auto* lease = std::get_if<LeaseDirectory>(&mode); lease != nullptr && container.user_namespace)
    check_directory_suits(plan, *lease);
  plan.environment = plan_environment(container, request, files, ids);
  for (const std::vector<Advice>& more :
       {request.advice, files.driver.left_out,
        advise_on_visible(container, ids, ids_in_sight(container, request, files, ids))})
    plan.advice.insert(plan.advice.end(), more.begin(), more.end());
  return plan;
}

}  // namespace vnpu
