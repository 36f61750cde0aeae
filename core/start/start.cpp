#include "core/start/start.hpp"

#include "core/authorize/strict_mode.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/ids.hpp"
#include "core/grant/presence.hpp"
#include "core/grant/reclaim.hpp"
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

Grant grant_rootless(Host& host, const Request& request, const DeviceNodes& nodes,
                     EnvironmentEdits environment) {
  Grant granted{.lease = {.environment = std::move(environment)}};
  for (const int id : named_devices(host, request, nodes)) granted.lease.devices.push_back({.id = id});
  fill_in_device_ids(granted.lease);
  return granted;
}

}  // namespace

// Whatever can be checked without reserving anything comes first.
Start::Start(Host& host, const Container& container, const Request& asked, const StartOptions& options)
    : host_(host) {
  const Config& config = host.config();
  const Request request = authorize(container, asked, config);
  check_possible_here(request, options);
  PathChecker paths(options.rootless);
  const DriverLocation driver{require_driver_folder(request, config, host.dev_folder(), paths),
                              host.dev_folder(), await_driver_nodes(host, request)};
  const HostFiles files = find_host_files(container, request, config, driver, paths);

  if (options.rootless) {
    grant_ = grant_rootless(host, request, driver.nodes, plan_environment(container, request, files, {}));
  } else {
    Lease draft = draft_lease(container, request);
    draft.runtime_root = options.runtime_root;
    draft.environment = plan_environment(container, request, files, {});
    grant_ = grant(host, request, draft, driver.nodes);
  }
  try {
    PlanMode mode = Rootless();
    if (!options.rootless) mode = find_lease_directory(host.store().container_folder(lease().id));
    const auto devices = host.is_read_only() && lease().slice
                             ? std::vector{with_future_node(lease().devices.front())}
                             : find_device_nodes(host.dev_folder(), lease().devices);
    plan_ = make_plan(container, request, devices, files, mode);
    for (const Advice& advice : plan_.advice) grant_.warnings.push_back(advice.line());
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
