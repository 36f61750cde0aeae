#include "core/commit/reclaim.hpp"

#include <algorithm>
#include <map>

#include "core/base/log.hpp"
#include "core/base/waiting.hpp"
#include "core/commit/lease_changes.hpp"
#include "core/decide/leftovers.hpp"
#include "core/driver/ids.hpp"
#include "core/host/read_host.hpp"
#include "core/host/restart_memory.hpp"
#include "core/usage/record.hpp"

namespace vnpu {
namespace {

using std::chrono::seconds;

// The driver lets go of a slice shortly after its container's last process has ended.
constexpr seconds idle_wait{2};

// Another process holds a slice's lock for a few driver calls.
seconds slice_lock_wait(const HostHandles& host) { return seconds(30) + 2 * host.config.driver_timeout; }

// On a full disk the slice must be destroyed all the same.
void record_if_possible(const HostHandles& host, const Lease& lease) {
  try {
    host.store.replace(lease,
                       [&](const Lease& stored) { return stored.holder.process == lease.holder.process; });
  } catch (const Error& error) {
    log(LogLevel::warning, lease.container, error.what());
  }
}

ReclaimStep look_at_slice(const HostHandles& host, const Lease& lease, const OwnedSlice& slice) {
  // The lease is observed before the slices are listed: a call that settles in between could land unseen.
  const Leftover leftover = observe_leftover(lease, slice, host.dev_folder);
  const ChipSlices listed = host.driver.slices(chip_of(slice.id), std::nullopt);
  std::vector<Lease> others = host.store.list_near({chip_of(slice.id)}).leases;
  std::erase_if(others, [&](const Lease& other) {
    return other.id == lease.id || other.find(slice.id) == nullptr || is_gone(other.holder);
  });
  return plan_reclaim(leftover, listed, others);
}

Reclaimed outcome_of(const Lease& lease, const ReclaimStep& step) {
  if (step.destroy) return {lease, Reclaimed::slice_destroyed, step.why_kept};
  return {lease, step.remove_lease ? Reclaimed::removed : Reclaimed::waiting, step.why_kept};
}

// Frees the slice of one ended lease, under that slice's lock.
class SliceReclaimer {
 public:
  SliceReclaimer(const HostHandles& host, Lease lease, OwnedSlice slice)
      : host_(host), lease_(std::move(lease)), slice_(std::move(slice)) {}

  Reclaimed free_slice(seconds wait_for_idle) {
    ReclaimStep step;
    wait_until(wait_for_idle, [&] {
      step = look_at_slice(host_, lease_, slice_);
      return !step.is_ours || step.destroy;
    });
    if (step.destroy) destroy(step.remove_lease ? std::nullopt : slice_.pending);
    if (step.remove_lease) {
      end_lease(host_.store, lease_, host_.store.lock());
    } else if (step.destroy || !step.is_ours) {
      slice_.last_failure.clear();
      record();
    }
    return outcome_of(lease_, step);
  }

  Reclaimed fail(const Error& error) {
    log(LogLevel::error, lease_.container, error.what());
    slice_.last_failure = error.what_and_cause();
    record();
    return {lease_, Reclaimed::failed, error.what()};
  }

 private:
  // `earlier` is an unanswered call that stays in doubt after this one.
  void destroy(const std::optional<PendingCall> earlier) {
    note_slice_node(host_.dev_folder, slice_);
    slice_.pending = next_call(host_);
    record();
    try {
      host_.driver.destroy_slice(slice_.id);
    } catch (const DriverError& error) {
      if (error.leaves_doubt()) throw;
      slice_.pending = earlier;
      // If the driver cannot update its own record, it makes the slice again, with a new device node.
      note_slice_node(host_.dev_folder, slice_);
      throw;
    }
    slice_.pending = earlier;
    log(LogLevel::info, lease_.container, fmt::format("destroyed slice {}", slice_.id));
  }

  void record() {
    if (lease_.slice == slice_) return;
    lease_.slice = slice_;
    record_if_possible(host_, lease_);
  }

  const HostHandles& host_;
  Lease lease_;
  OwnedSlice slice_;
};

// Frees one leftover after another. A driver that has not answered once is not waited for again.
class LeftoverSweep {
 public:
  LeftoverSweep(const HostHandles& host, seconds lock_wait, seconds wait_for_idle)
      : host_(host), lock_wait_(lock_wait), wait_for_idle_(wait_for_idle) {}

  // Nothing if another process has removed the lease meanwhile. `own` stands in for the stored lease.
  std::optional<Reclaimed> reclaim(const Lease& lease, bool own = false) {
    const int id = lease.devices.front().id;
    if (lock_wait_ == seconds(0) && !host_.store.lock_slice(id, lock_wait_)) return busy(lease);
    std::optional<Error> failure = start_driver_for(chip_of(id));
    const UniqueFd lock = host_.store.lock_slice(id, lock_wait_);
    if (!lock) return busy(lease);
    const std::optional<Lease> now = own ? lease : host_.store.find(lease.id);
    if (!now || !now->slice || (now->holder.is_container && !is_gone(now->holder))) return std::nullopt;
    SliceReclaimer reclaimer(host_, *now, *now->slice);
    if (failure) return reclaimer.fail(*failure);
    try {
      return reclaimer.free_slice(wait_for_idle_);
    } catch (const DriverError& error) {
      if (error.leaves_doubt()) silent_chips_.emplace(chip_of(id), error);
      return reclaimer.fail(error);
    } catch (const Error& error) {
      return reclaimer.fail(error);
    }
  }

 private:
  static Reclaimed busy(const Lease& lease) {
    return {lease, Reclaimed::waiting,
            fmt::format("another process is freeing slice {}", lease.devices.front().id)};
  }

  // Initialising takes seconds, so it happens outside the slice's lock.
  std::optional<Error> start_driver_for(int chip) {
    if (const auto silent = silent_chips_.find(chip); silent != silent_chips_.end()) return silent->second;
    try {
      if (!start_failure_) host_.driver.list_chips();
    } catch (const Error& error) {
      start_failure_ = error;
    }
    return start_failure_;
  }

  const HostHandles& host_;
  seconds lock_wait_;
  seconds wait_for_idle_;
  std::optional<Error> start_failure_;
  std::map<int, Error> silent_chips_;
};

void prune_restart_memory(const HostHandles& host, const Tenancy& tenancy) {
  std::set<std::string> running;
  for (const Lease& lease : tenancy.live) {
    if (!lease.restart_key.empty()) running.insert(lease.restart_key);
  }
  RestartMemory(host.store.folder()).prune(running);
}

}  // namespace

PendingCall next_call(const HostHandles& host) {
  return PendingCall::starting_now(host.driver.worker(), host.config.driver_timeout);
}

void note_slice_node(const std::string& dev_folder, OwnedSlice& slice) {
  const std::uint64_t node = node_identity(dev_folder, slice.id);
  // If the node has just vanished, the old identity is what tells it from a successor.
  if (node == 0 && slice.node_boot_id == current_boot_id()) return;
  slice.node_boot_id = current_boot_id();
  slice.node = node;
  slice.chip_node = node_identity(dev_folder, chip_of(slice.id));
}

std::vector<Reclaimed> reclaim_all(const HostHandles& host, BusySlices busy) {
  std::vector<Reclaimed> results;
  Tenancy tenancy;
  {
    const UniqueFd lock = host.store.lock();
    host.store.note_boot();
    tenancy = sort_by_holder(host.store.list(), host.dev_folder);
    for (const Lease& lease : tenancy.ended) {
      const std::optional<std::string> failure = try_to_end_lease(host.store, lease, lock);
      results.push_back({lease, failure ? Reclaimed::failed : Reclaimed::removed, failure.value_or("")});
    }
  }
  // A slice that hung the driver before may do so again, and must not keep the others waiting.
  std::ranges::stable_sort(tenancy.leftovers, {},
                           [](const Leftover& one) { return is_troubled(one) || one.call_is_running; });
  LeftoverSweep sweep(host, busy == BusySlices::wait ? slice_lock_wait(host) : seconds(0), seconds(0));
  for (const Leftover& leftover : tenancy.leftovers) {
    // The container's use has ended, even if its slice cannot be freed yet.
    record_lease_end(host.store.folder(), leftover.lease);
    if (auto result = sweep.reclaim(leftover.lease)) results.push_back(std::move(*result));
  }
  prune_restart_memory(host, tenancy);
  note_host_alive(host.store.folder());
  const UniqueFd lock = host.store.lock();
  host.store.sweep_debris();
  return results;
}

std::vector<Reclaimed> preview_reclaim(const HostHandles& host) {
  const Tenancy tenancy = sort_by_holder(host.store.list(), host.dev_folder);
  std::vector<Reclaimed> results;
  for (const Lease& lease : tenancy.ended) results.push_back({lease});
  std::optional<DriverError> silence;
  for (const Leftover& leftover : tenancy.leftovers) {
    try {
      if (silence) throw DriverError(*silence);
      results.push_back(outcome_of(leftover.lease, look_at_slice(host, leftover.lease, leftover.slice)));
    } catch (const DriverError& error) {
      if (error.leaves_doubt()) silence = error;
      results.push_back({leftover.lease, Reclaimed::failed, error.what()});
    }
  }
  return results;
}

void abandon(const HostHandles& host, Lease lease) {
  lease.holder.released = true;
  record_if_possible(host, lease);
}

void release_as(const HostHandles& host, Lease lease) {
  lease.holder.released = true;
  record_if_possible(host, lease);
  LeftoverSweep(host, slice_lock_wait(host), seconds(0)).reclaim(lease, true);
}

std::optional<Reclaimed> release(const HostHandles& host, const std::string& id) {
  const auto find_ended = [&] {
    std::optional<Lease> lease = host.store.find(id);
    return lease && lease->holder.is_container && !is_gone(lease->holder) ? std::nullopt : lease;
  };
  std::optional<Lease> lease = find_ended();
  if (!lease) return std::nullopt;
  if (lease->slice) {
    if (!is_gone(lease->holder)) abandon(host, *lease);
    return LeftoverSweep(host, slice_lock_wait(host), idle_wait).reclaim(*lease);
  }
  const UniqueFd lock = host.store.lock();
  lease = find_ended();
  if (!lease) return std::nullopt;
  end_lease(host.store, *lease, lock);
  return Reclaimed{std::move(*lease)};
}

}  // namespace vnpu
