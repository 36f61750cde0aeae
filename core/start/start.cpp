#include "core/start/start.hpp"

#include <algorithm>
#include <ctime>

#include "core/authorize/strict_mode.hpp"
#include "core/base/log.hpp"
#include "core/commit/reclaim.hpp"
#include "core/discover/read_request.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/namespace_sweep.hpp"
#include "core/host/preview.hpp"
#include "core/host/read_host.hpp"
#include "core/host/restart_memory.hpp"

namespace vnpu {
namespace {

std::optional<Pod> pod_label(std::optional<Pod> pod) {
  constexpr std::size_t longest_label = 253;  // This is Kubernetes' own limit for a name.
  if (pod) {
    for (std::string* label : {&pod->namespace_name, &pod->name, &pod->uid, &pod->container})
      label->resize(std::min(label->size(), longest_label));
  }
  return pod;
}

// A pool can give a weight to a container that asked for none.
Request as_granted(Request request, const std::vector<GrantedDevice>& devices) {
  for (const GrantedDevice& device : devices) request.weight = std::max(request.weight, device.weight);
  return request;
}

// Only a user namespace cares how the directory is mounted.
LeaseDirectory lease_directory_for(const Container& container, std::string path) {
  return container.user_namespace ? find_lease_directory(path) : LeaseDirectory{std::move(path)};
}

Lease draft_lease(const PreparedStart& start, const Decision& decision, const Holder& holder) {
  const Container& container = start.container;
  return {.holder = holder,
          .privileged = container.privileged,
          .automatic = start.request.devices.kind == DeviceSelection::automatic,
          .scheduled = start.request.from_annotation_of_pod,
          .own_pid_namespace = container.own_pid_namespace,
          .claims_every_chip = container.privileged && !container.runs_as_root,
          .foreign_quota = start.request.foreign_quota,
          .named_pool = start.request.pool,
          .restart_key = start.restart_key,
          .container = container.id,
          .name = start.options.engine_name,
          .runtime_root = start.options.runtime_root,
          .pod = start.requester.pod,
          .created = std::time(nullptr),
          .environment = plan_environment(container, as_granted(start.request, decision.devices), start.files,
                                          ids_of(decision.devices))};
}

Grant acquire_for(const HostHandles& host, PreparedStart& start, const Holder& holder) {
  const auto draft = [&](const Decision& decision) { return draft_lease(start, decision, holder); };
  try {
    return acquire(host, start.request, start.requester, draft, start.snapshot);
  } catch (const Error& error) {
    Refusal refusal = error.refusal();
    if (!start.limits_were_updated || refusal.kind == RefusalKind::host_fault) throw;
    // The container's own variables show other limits than the refusal does.
    refusal.what += " with the limits that 'vnpuctl update' gave this container";
    refusal.fix += ", or create the container anew to drop that update";
    throw Error(refusal);
  }
}

Plan plan_start(PreparedStart& start, const std::vector<DeviceWithNode>& devices, const PlanMode& mode,
                std::vector<std::string>& warnings) {
  start.files.chips = start.snapshot.nodes.chips;
  std::vector<GrantedDevice> granted(devices.size());
  std::ranges::transform(devices, granted.begin(), &DeviceWithNode::granted);
  Plan plan = make_plan(start.container, as_granted(start.request, granted), devices, start.files, mode);
  for (const Advice& advice : plan.advice) warnings.push_back(advice.line());
  return plan;
}

// Returns whether the memory of placements is due to be pruned.
bool remember_placement(const HostHandles& host, const PreparedStart& start, const Lease& lease) {
  std::vector<int> chips = lease.device_ids();
  std::ranges::transform(chips, chips.begin(), chip_of);
  if (!lease.automatic || chips == start.requester.previous_chips) return false;
  RestartMemory(host.store.folder()).remember_chips(start.restart_key, chips);
  // The id ends in random digits, so this bounds the memory on a host where the timer does not run.
  return lease.id.ends_with("00");
}

}  // namespace

AuthorizedRequest read_authorized_request(const Container& container,
                                          const std::function<LoadedConfig()>& load) {
  Request request = read_request(container);
  if (!request.needs_authorization()) return {std::move(request)};
  LoadedConfig loaded = load();
  // A broken configuration stops no container that asks for nothing, unless strict mode may have to refuse
  // it.
  if (loaded.problem && !request.wants_npu() && !container.pod) return {std::move(request)};
  if (loaded.problem) throw Error(*loaded.problem);
  return {authorize(container, request, loaded.config), std::move(loaded.config)};
}

PreparedStart prepare_start(const HostHandles& host, const Container& container, Request request,
                            const StartOptions& options) {
  Requester requester{.privileged = container.privileged,
                      .rootless = options.rootless,
                      .restoring = options.restoring,
                      .pod = pod_label(container.pod)};
  std::string key = restart_key(container, request);
  LimitChanges changes;
  if (!options.rootless) {
    const RestartMemory memory(host.store.folder());
    changes = memory.changes(key);
    changes.apply_to(request);
    if (request.devices.kind == DeviceSelection::automatic) requester.previous_chips = memory.chips(key);
  }
  PathChecker paths(options.rootless);
  DriverLocation driver{require_driver_folder(request, host.config, host.dev_folder, paths), host.dev_folder,
                        await_driver_nodes(host)};
  HostFiles files = find_host_files(container, request, host.config, driver, paths);
  Snapshot snapshot = read_nodes(host, std::move(driver.nodes), driver.folder);
  return {container,          options,
          std::move(request), changes.any(),
          std::move(key),     std::move(requester),
          std::move(files),   std::move(snapshot)};
}

PreviewedStart preview_start(const HostHandles& host, PreparedStart start) {
  if (!start.options.rootless)
    refresh_tenancy(host, start.snapshot, leases_in_question(start.request, start.requester));
  PreviewedStart result{.decision = preview(host, start.request, start.requester, start.snapshot)};
  const Decision& decision = result.decision;
  result.warnings = decision.warnings;
  PlanMode mode = Rootless();
  if (!start.options.rootless)
    mode = lease_directory_for(start.container, host.store.container_folder("LEASE"));
  result.plan = plan_start(start,
                           decision.new_template ? std::vector{with_future_node(decision.devices.front())}
                                                 : find_device_nodes(host.dev_folder, decision.devices),
                           mode, result.warnings);
  return result;
}

ReservedStart reserve_start(const HostHandles& host, PreparedStart start, const Holder& holder) {
  sweep_ended_namespaces();
  Grant grant = acquire_for(host, start, holder);
  ReservedStart reserved(host, std::move(grant.lease));
  const Lease& lease = reserved.lease();
  reserved.warnings = std::move(grant.warnings);
  reserved.plan = plan_start(start, find_device_nodes(host.dev_folder, lease.devices),
                             lease_directory_for(start.container, host.store.container_folder(lease.id)),
                             reserved.warnings);
  const auto needs_no_waiting = [](const Leftover& leftover) { return !leftover.call_is_running; };
  reserved.leaves_work_for_gc = remember_placement(host, start, lease) ||
                                std::ranges::any_of(start.snapshot.tenancy.leftovers, needs_no_waiting);
  return reserved;
}

ReservedStart::ReservedStart(ReservedStart&& from) noexcept
    : plan(std::move(from.plan)),
      warnings(std::move(from.warnings)),
      leaves_work_for_gc(from.leaves_work_for_gc),
      host_(std::exchange(from.host_, nullptr)),
      lease_(std::move(from.lease_)) {}

ReservedStart::~ReservedStart() {
  try {
    if (host_ != nullptr) release(*host_, lease_.id);
  } catch (const std::exception& error) {
    log(LogLevel::error, lease_.container, error.what());
  }
}

void ReservedStart::keep() {
  host_ = nullptr;
  log(LogLevel::info, lease_.container,
      fmt::format("granted {} (lease {})", describe_grant(lease_), lease_.id));
  for (const std::string& warning : warnings) log(LogLevel::warning, lease_.container, warning);
}

}  // namespace vnpu
