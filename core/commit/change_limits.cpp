#include "core/commit/change_limits.hpp"

#include "abi/container_layout.hpp"
#include "core/base/files.hpp"
#include "core/commit/commit.hpp"
#include "core/commit/lease_changes.hpp"
#include "core/driver/ids.hpp"
#include "core/host/read_host.hpp"
#include "core/limits/live_limits.hpp"

namespace vnpu {
namespace {

Error cannot_update(const Lease& lease, std::string_view cause, std::string_view fix) {
  return {"cannot update " + lease.holder_name(), cause, fix, RefusalKind::bad_request};
}

// A library is mounted when a container starts, and only if the container has a limit that needs it.
void check_can_enforce(const Lease& lease, const std::string& directory, const LimitChanges& changes) {
  const bool shares_time = changes.compute_percent || changes.weight || changes.priority;
  const GrantedDevice& device = lease.devices.front();
  if (shares_time && is_slice_id(device.id))
    throw cannot_update(lease, "a slice has cores of its own, and shares no time", "change only its memory");
  if (lease.foreign_quota) {
    throw cannot_update(lease, fmt::format("its quota is enforced by {}", lease.foreign_quota->enforcer),
                        "change the quota with its scheduler");
  }
  if (changes.memory && !stat_path(directory + container_layout::memory_library)) {
    throw cannot_update(lease,
                        "it started without a memory limit, and so lacks the library that enforces one",
                        fmt::format("create it again with {}", memory_variable));
  }
  if (shares_time && !stat_path(directory + container_layout::compute_library)) {
    throw cannot_update(
        lease,
        "it started without a compute cap, weight or priority, and so lacks the library that enforces them",
        fmt::format("create it again with {}={}", weight_variable, default_weight));
  }
  if (!has_live_limits(directory)) {
    throw cannot_update(lease, "an earlier release started it, and its library cannot change a limit",
                        "restart the container, and run this again");
  }
}

// The request that would give the container what it has now.
Request request_for(const Lease& lease, const std::vector<DeviceLimit>& in_force) {
  const GrantedDevice& device = lease.devices.front();
  Request request{.devices = {.kind = DeviceSelection::listed, .ids = lease.device_ids()},
                  .compute_percent = device.compute_percent,
                  .weight = device.weight};
  if (device.memory_limit != 0) request.memory = {{.bytes = device.memory_limit}};
  if (device.weight != 0) request.priority = device.priority;
  request.memory_by_scheduler = !in_force.empty() && in_force.front().set_by_scheduler;
  return request;
}

void remember(const HostHandles& host, const Lease& lease, const LimitChanges& changes) {
  const RestartMemory memory(host.store.folder());
  try {
    LimitChanges all = memory.changes(lease.restart_key);
    all.add(changes);
    memory.remember_changes(lease.restart_key, all);
    if (lease.slice) host.store.sync(lease.id);
  } catch (const Error& error) {
    throw Error(fmt::format("{} has the new limits only until it restarts", lease.holder_name()),
                error.what_and_cause(), error.fix());
  }
}

}  // namespace

Lease change_limits(const HostHandles& host, const Lease& lease, const LimitChanges& changes) {
  const std::string directory = host.store.container_folder(lease.id);
  check_can_enforce(lease, directory, changes);
  Snapshot snapshot = read_snapshot(host);
  const Requester requester{.privileged = lease.privileged, .running_lease = lease.id};
  for (Lease before = lease;;) {
    Request request = request_for(before, read_live_limits(directory).value_or(std::vector<DeviceLimit>()));
    changes.apply_to(request);
    LockedDecision locked = decide_under_lock(host, request, requester, snapshot);
    const std::optional<Lease> stored = host.store.find(lease.id);
    if (!stored || is_gone(stored->holder))
      throw cannot_update(lease, "it has ended", "start it again first");
    // Another update has come in between, and what it changed must not be undone.
    if (std::exchange(before, *stored).devices != stored->devices) continue;
    Lease after = *stored;
    after.devices = std::move(locked.decision.devices);
    change_lease_limits(host.store, *stored, after, request.memory_by_scheduler, locked.lock);
    locked.lock = UniqueFd();
    remember(host, after, changes);
    return after;
  }
}

}  // namespace vnpu
