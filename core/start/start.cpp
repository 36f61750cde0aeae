#include "core/start/start.hpp"

#include <sys/statvfs.h>

#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/ids.hpp"
#include "core/grant/presence.hpp"
#include "core/grant/reclaim.hpp"
#include "core/plan/advice.hpp"
#include "core/plan/driver_files.hpp"
#include "core/plan/limiter.hpp"
#include "core/plan/nodes.hpp"
#include "core/request/strict_mode.hpp"
#include "core/start/leftovers.hpp"

namespace vnpu {
namespace {

// What a request wants beyond whole chips, by name.
std::optional<std::string> beyond_whole_chips(const Request& request) {
  if (request.wants_slice()) return "a slice";
  if (!request.memory.empty()) return "a memory limit";
  if (request.compute_percent != 0) return "a compute cap";
  return std::nullopt;
}

void check_possible_here(const Request& request, const StartOptions& options) {
  auto extra = beyond_whole_chips(request);
  if (extra && options.restoring) {
    throw Error("cannot restore a container with " + *extra, "a checkpoint does not hold that state",
                "start it afresh");
  }
  if (!extra && request.devices.kind == DeviceSelection::automatic) extra = "'auto'";
  if (!extra && request.from_annotation_of_pod) extra = "'scheduled'";
  if (extra && options.rootless) {
    throw Error(fmt::format("cannot give {} to a rootless container", *extra),
                "that needs root's record of who holds each chip",
                "ask for whole chips by id, or run the engine as root");
  }
}

// Without any sign of a driver there is nothing to wait for.
void check_driver_installed(const Host& host, const Request& request, const std::string& folder,
                            PathChecker& paths) {
  if (stat_path(folder + "/lib64") || find_dcmi_library(folder, paths)) return;
  // With NODRV the libraries are the user's business, and some boards keep them elsewhere.
  const DeviceNodes nodes = host.nodes();
  if (!nodes.chips.empty() &&
      (!request.mount_driver || nodes.is_310b() || request.mount_lists != std::vector<std::string>{"base"}))
    return;
  throw Error(
      "cannot attach NPUs", fmt::format("this host has no Ascend driver in {}", folder),
      fmt::format(R"(install it, set "driver_prefix" in {}, or unset {})", config_file, devices_variable));
}

// A user namespace inherits these flags for good, and the container would start with a library or nodes that
// do not work.
void check_folder_suits(const Plan& plan, const Container& container, const std::string& folder) {
  struct statvfs status {};
  if (!container.user_namespace || ::statvfs(folder.c_str(), &status) != 0) return;
  for (const GeneratedFile& file : plan.files) {
    const bool device = file.kind == GeneratedFile::device && (status.f_flag & ST_NODEV) != 0;
    const bool library = file.path.ends_with(".so") && (status.f_flag & ST_NOEXEC) != 0;
    if (!device && !library) continue;
    throw Error("cannot give NPUs to a container in a user namespace",
                fmt::format("{} is mounted {}", folder, device ? "nodev" : "noexec"),
                "mount that folder with dev and exec");
  }
}

EnvironmentEdits environment_for(const Container& container, const Request& request,
                                 const DriverFiles& files) {
  EnvironmentEdits edits = runtime_marker();
  edits.library_path_front = files.library_path_front;
  edits.library_path_back = files.library_path_back;
  if (!request.slice_template.empty())
    edits.set[options_variable] = request.mount_driver ? "VIRTUAL" : "NODRV,VIRTUAL";
  // Unless the user wrote the ids there, the grant fills them in.
  const Setting written{devices_variable, value_in(container.env, devices_variable)};
  if (parse_devices(written).kind != DeviceSelection::listed) edits.set[devices_variable] = "";
  return edits;
}

Grant grant_rootless(Host& host, const Request& request, const DeviceNodes& nodes,
                     EnvironmentEdits environment) {
  Grant granted{.lease = {.environment = std::move(environment)}};
  for (const int id : named_devices(host, request, nodes)) granted.lease.devices.push_back({.id = id});
  fill_in_device_ids(granted.lease);
  return granted;
}

std::vector<Node> nodes_for(const Lease& lease, const Host& host, const DeviceNodes& present) {
  std::vector<Node> nodes;
  for (const GrantedDevice& device : lease.devices) {
    // A slice that was only decided on has no node yet.
    const bool imagined = host.is_read_only() && lease.slice;
    nodes.push_back(imagined ? Node{"/dev/" + node_name(device.id), fmt::format("/dev/davinci{}", device.id)}
                             : find_device_node(host.dev_folder(), device.id));
  }
  for (Node& node : find_control_nodes(host.dev_folder(), present)) nodes.push_back(std::move(node));
  return nodes;
}

}  // namespace

EnvironmentEdits runtime_marker() { return {.set = {{"ASCEND_DOCKER_RUNTIME", "True"}}}; }

Plan plan_without_npu(const Container& container, const Request& request) {
  Plan plan{.environment = runtime_marker()};
  if (request.engine_sockets) plan_mounts(find_engine_sockets(), container, plan);
  return plan;
}

// Whatever can be checked without reserving anything comes first.
Start::Start(Host& host, const Container& container, const Request& request, const StartOptions& options)
    : host_(host), plan_(plan_without_npu(container, request)) {
  const Config& config = host.config();
  check_possible_here(request, options);
  if (config.allocation == Allocation::kubelet)
    check_against_kubelet(request, container, config.kubelet_root);
  PathChecker paths(options.rootless);
  const std::string driver_folder = find_driver_folder(config.driver_prefix, paths);
  check_driver_installed(host, request, driver_folder, paths);
  const DeviceNodes present = await_driver_nodes(host, request);
  const DriverFiles files = find_driver_files(request, config, driver_folder, present, paths);
  LimiterInputs limiter;
  if (request.limits_memory() || request.compute_percent != 0)
    limiter = find_limiter_inputs(container, request.limits_memory(), request.compute_percent != 0);

  if (options.rootless) {
    grant_ = grant_rootless(host, request, present, environment_for(container, request, files));
  } else {
    Lease draft = draft_lease(container, request);
    draft.runtime_root = options.runtime_root;
    draft.environment = environment_for(container, request, files);
    grant_ = grant(host, request, draft, present);
  }
  try {
    const std::string folder = options.rootless ? "" : host.store().container_folder(lease().id);
    plan_.environment = lease().environment;
    plan_nodes(nodes_for(lease(), host, present), container, folder, plan_);
    plan_mounts(files.mounts, container, plan_);
    plan_limiter(lease().devices, std::move(limiter), folder, plan_);
    check_folder_suits(plan_, container, host.store().folder());
    if (!host.is_read_only()) write_generated_files(plan_, folder, container.mount_label);
    for (const auto& more : {files.warnings, advise(container, lease().device_ids(), present.chips)}) {
      grant_.warnings.insert(grant_.warnings.end(), more.begin(), more.end());
    }
  } catch (...) {
    give_back();
    throw;
  }
}

Start::~Start() {
  if (!settled_) give_back();
}

void Start::give_back() noexcept {
  settled_ = true;
  try {
    if (!host_.is_read_only() && !lease().id.empty()) release(host_, lease().id);
  } catch (const std::exception& error) {
    log(LogLevel::error, lease().container, error.what());
  }
}

void Start::keep(const std::function<void()>& reclaim_elsewhere) {
  settled_ = true;
  if (lease().id.empty()) return;
  log(LogLevel::info, lease().container,
      fmt::format("granted {} (lease {})", describe_grant(lease()), lease().id));
  for (const std::string& warning : warnings()) log(LogLevel::warning, lease().container, warning);
  if (!grant_.slices_to_reclaim) return;
  const bool driver_in_use = lease().slice.has_value();
  reclaim_elsewhere && !driver_in_use ? reclaim_elsewhere() : reclaim_leftovers(host_, driver_in_use);
}

std::string describe_grant(const Lease& lease) {
  if (lease.devices.empty()) return "nothing";
  const GrantedDevice& first = lease.devices.front();
  const bool several = lease.devices.size() > 1;
  std::string text = fmt::format("{}{} {}", is_slice_id(first.id) ? "slice" : "chip", several ? "s" : "",
                                 join(lease.device_ids()));
  if (lease.slice)
    text += fmt::format(" ({}) of chip {}", printable(lease.slice->template_name), chip_of(first.id));
  std::vector<std::string> limits;
  if (first.memory_limit != 0) limits.push_back(format_bytes(first.memory_limit));
  if (first.compute_percent != 0) limits.push_back(fmt::format("{}% of the time", first.compute_percent));
  if (!limits.empty()) text += fmt::format(" with {}{}", join(limits, " and "), several ? " each" : "");
  return text;
}

}  // namespace vnpu
