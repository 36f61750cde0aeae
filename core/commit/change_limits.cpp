#include "core/commit/change_limits.hpp"

#include <fcntl.h>

#include <algorithm>

#include "abi/container_layout.hpp"
#include "core/base/files.hpp"
#include "core/commit/commit.hpp"
#include "core/commit/lease_changes.hpp"
#include "core/driver/ids.hpp"
#include "core/host/read_host.hpp"
#include "core/lease/file_lock.hpp"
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
  for (const GrantedDevice& one : lease.devices) {
    if (!shares_time || one.weight != 0 || one.compute_percent != 0) continue;
    throw cannot_update(lease,
                        fmt::format("it started without a compute cap, weight or priority on chip {}, and so "
                                    "lacks the library that enforces them there",
                                    one.id),
                        fmt::format("create it again with {}={}", weight_variable, default_weight));
  }
  if (!has_live_limits(directory)) {
    throw cannot_update(lease, "an earlier release started it, and its library cannot change a limit",
                        "restart the container, and run this again");
  }
}

// An update is remembered outside the host-wide lock, because that syncs. Two updates of one container must
// still be remembered in the order in which they took effect.
UniqueFd lock_out_other_updates(const HostHandles& host, const std::string& directory) {
  const std::chrono::seconds wait = std::chrono::seconds(60) + 2 * host.config.driver_timeout;
  UniqueFd lock(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) throw os_error("lock", directory);
  if (!lock_file(lock.get(), directory, wait)) throw Error(held_too_long(directory, wait));
  return lock;
}

Lease read_again(const HostHandles& host, const Lease& lease) {
  std::optional<Lease> stored = host.store.find(lease.id);
  if (!stored || is_gone(stored->holder)) throw cannot_update(lease, "it has ended", "start it again first");
  return std::move(*stored);
}

Request request_for(const Lease& lease, const std::string& directory, const LimitChanges& changes) {
  const std::vector<DeviceLimit> in_force = read_live_limits(directory).value_or(std::vector<DeviceLimit>());
  Request request{.devices = {.kind = DeviceSelection::listed, .ids = lease.device_ids()},
                  .compute_percent = lease.devices.front().compute_percent,
                  .memory_by_scheduler = !in_force.empty() && in_force.front().set_by_scheduler};
  changes.apply_to(request);
  return request;
}

void remember(const HostHandles& host, const Lease& lease, LimitChanges changes) {
  // A percentage meant one of the slice, and a start that chooses a template takes it for one of the chip.
  if (changes.memory && lease.slice) changes.memory = {.bytes = lease.devices.front().memory_limit};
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

Lease change_limits(const HostHandles& host, const Lease& lease, LimitChanges changes) {
  const std::string directory = host.store.container_folder(lease.id);
  check_can_enforce(lease, directory, changes);
  const UniqueFd only_update = lock_out_other_updates(host, directory);
  const Lease before = read_again(host, lease);
  // A cap alone brings the usual weight. With that, the container goes on taking part, also after a restart.
  const auto has_weight = [](const GrantedDevice& device) { return device.weight != 0; };
  if (changes.lifts_cap() && !changes.weight && std::ranges::none_of(before.devices, has_weight))
    changes.weight = default_weight;

  const Request request = request_for(before, directory, changes);
  Snapshot snapshot = read_snapshot(host);
  LockedDecision locked =
      decide_under_lock(host, request, {.privileged = lease.privileged, .running_lease = lease.id}, snapshot);
  const Lease stored = read_again(host, lease);
  Lease after = stored;
  after.devices = std::move(locked.decision.devices);
  change_lease_limits(host.store, stored, after, request.memory_by_scheduler, locked.lock);
  locked.lock = UniqueFd();
  remember(host, after, changes);
  return after;
}

}  // namespace vnpu
