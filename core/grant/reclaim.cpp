#include "core/grant/reclaim.hpp"

#include <algorithm>
#include <set>

#include "core/base/log.hpp"
#include "core/base/waiting.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

// A call that got no answer is taken to be dead after this many of its deadlines.
constexpr int deadlines_until_settled = 4;
// The driver lets go of a slice shortly after its container's last process has ended.
constexpr std::chrono::seconds idle_wait{2};
constexpr std::size_t longest_reported_template = 16;

// Whether the slice that has our id now is the one we made. If its chip's node is new too, the driver has
// restored it, and the template is all there is to go by.
bool is_ours(const Host& host, const OwnedSlice& ours, const Slice* found) {
  if (found == nullptr || found->template_name != ours.template_name.substr(0, longest_reported_template))
    return false;
  if (ours.node == 0 || ours.node_boot_id != current_boot_id() ||
      node_identity(host.dev_folder(), chip_of(ours.id)) != ours.chip_node) {
    return true;
  }
  const std::uint64_t node = node_identity(host.dev_folder(), ours.id);
  return node == 0 || node == ours.node;
}

void remove_lease(Host& host, const std::string& id) {
  if (host.is_read_only()) return;
  const UniqueFd lock = host.store().lock();
  host.store().remove(id);
}

// On a full disk the slice must go all the same.
void record_if_possible(Host& host, const Lease& lease) {
  if (host.is_read_only()) return;
  try {
    const UniqueFd lock = host.store().lock();
    host.store().write(lease);
  } catch (const Error& error) {
    log(LogLevel::warning, lease.container, error.what());
  }
}

// Frees the slice of one ended lease, under its chip's lock.
class SliceReclaimer {
 public:
  SliceReclaimer(Host& host, Lease lease, const OwnedSlice& slice)
      : host_(host), lease_(std::move(lease)), slice_(slice) {}

  Reclaimed run(std::chrono::seconds wait_for_idle) {
    try {
      return free_slice(wait_for_idle);
    } catch (const Error& error) {
      log(LogLevel::error, lease_.container, error.what());
      slice_.last_failure = error.what();
      record();
      return {lease_, Reclaimed::failed, error.what()};
    }
  }

 private:
  Reclaimed free_slice(std::chrono::seconds wait_for_idle) {
    // Asked before looking: a call that settles in between could otherwise land unseen.
    const bool in_doubt = slice_.pending && slice_.pending->may_still_land();
    bool exists = false;
    const bool idle = wait_until(wait_for_idle, [&] {
      const ChipSlices chip = host_.driver().slices(chip_of(slice_.id));
      exists = is_ours(host_, slice_, chip.find(slice_.id));
      return !exists || !chip.find(slice_.id)->used;
    });
    if (!exists) return finish(in_doubt, Reclaimed::removed);
    if (!idle)
      return {lease_, Reclaimed::waiting, fmt::format("the driver reports slice {} in use", slice_.id)};
    if (const auto other = other_holder())
      return {lease_, Reclaimed::waiting, fmt::format("{} has slice {}", *other, slice_.id)};
    // A slice seen for the first time proves that its create has landed. An unanswered destroy could still
    // strike the next slice with this id, so the lease stays to keep the id unused.
    const bool destroy_in_doubt = in_doubt && !slice_.node_boot_id.empty();
    if (!host_.is_read_only()) destroy(destroy_in_doubt);
    return finish(destroy_in_doubt, Reclaimed::slice_destroyed);
  }

  [[nodiscard]] std::optional<std::string> other_holder() const {
    for (const Lease& other : host_.store().list().leases) {
      if (other.id != lease_.id && other.find(slice_.id) != nullptr && !is_gone(other.holder))
        return other.holder_name();
    }
    return std::nullopt;
  }

  void destroy(bool earlier_in_doubt) {
    const auto earlier = earlier_in_doubt ? slice_.pending : std::nullopt;
    note_slice_node(host_, slice_);
    slice_.pending = next_call(host_);
    record();
    try {
      host_.driver().destroy_slice(slice_.id);
    } catch (const DriverError& error) {
      if (error.leaves_doubt()) throw;
      slice_.pending = earlier;
      // If the driver cannot update its own record, it makes the slice again, with a new node.
      note_slice_node(host_, slice_);
      throw;
    }
    slice_.pending = earlier;
    log(LogLevel::info, lease_.container, fmt::format("destroyed slice {}", slice_.id));
  }

  Reclaimed finish(bool in_doubt, Reclaimed::Outcome outcome) {
    if (!in_doubt) {
      remove_lease(host_, lease_.id);
      return {lease_, outcome};
    }
    slice_.last_failure.clear();
    if (slice_ != lease_.slice) record();
    if (outcome == Reclaimed::slice_destroyed) return {lease_, outcome};
    return {lease_, Reclaimed::waiting,
            fmt::format("an unanswered driver call for slice {} may still take effect", slice_.id)};
  }

  void record() {
    lease_.slice = slice_;
    record_if_possible(host_, lease_);
  }

  Host& host_;
  Lease lease_;
  OwnedSlice slice_;
};

Tenancy sort_leases(Host& host, std::vector<Reclaimed>& removed) {
  Tenancy tenancy;
  for (Lease& lease : host.store().list().leases) {
    if (!is_gone(lease.holder)) {
      tenancy.live.push_back(std::move(lease));
    } else if (lease.slice) {
      tenancy.ended_slices.push_back(std::move(lease));
    } else {
      if (!host.is_read_only()) host.store().remove(lease.id);
      removed.push_back({std::move(lease)});
    }
  }
  return tenancy;
}

UniqueFd lock_unless_read_only(Host& host) { return host.is_read_only() ? UniqueFd() : host.store().lock(); }

int sliced_chip(const Lease& lease) { return chip_of(lease.devices.front().id); }

Reclaimed chip_busy(const Lease& lease) {
  return {lease, Reclaimed::waiting,
          fmt::format("another process is working on chip {}", sliced_chip(lease))};
}

}  // namespace

PendingCall next_call(Host& host) {
  return {host.driver().worker(),
          seconds_since_boot() + 1 + deadlines_until_settled * host.config().driver_timeout.count()};
}

void note_slice_node(const Host& host, OwnedSlice& slice) {
  const std::uint64_t node = node_identity(host.dev_folder(), slice.id);
  // If it has just vanished, the old identity is what tells it from a successor.
  if (node == 0 && slice.node_boot_id == current_boot_id()) return;
  slice.node_boot_id = current_boot_id();
  slice.node = node;
  slice.chip_node = node_identity(host.dev_folder(), chip_of(slice.id));
}

std::chrono::seconds chip_lock_wait(const Host& host) {
  return std::chrono::seconds(30) + 2 * host.config().driver_timeout;
}

Reclaimed reclaim_lease(Host& host, const Lease& lease, std::chrono::seconds wait_for_idle) {
  if (lease.slice) return SliceReclaimer(host, lease, *lease.slice).run(wait_for_idle);
  remove_lease(host, lease.id);
  return {lease};
}

Tenancy take_stock(Host& host) {
  std::vector<Reclaimed> removed;
  return sort_leases(host, removed);
}

std::vector<Reclaimed> reclaim_slices_of(Host& host, int chip) {
  const Tenancy tenancy = [&] {
    const UniqueFd lock = lock_unless_read_only(host);
    return take_stock(host);
  }();
  std::vector<Reclaimed> results;
  for (const Lease& lease : tenancy.ended_slices) {
    if (sliced_chip(lease) == chip) results.push_back(reclaim_lease(host, lease, {}));
  }
  return results;
}

std::vector<Reclaimed> reclaim_all(Host& host, std::chrono::seconds wait) {
  std::vector<Reclaimed> results;
  const Tenancy tenancy = [&] {
    const UniqueFd lock = lock_unless_read_only(host);
    if (lock) host.store().sweep_debris();
    return sort_leases(host, results);
  }();
  std::set<int> done;
  for (const Lease& lease : tenancy.ended_slices) {
    const int chip = sliced_chip(lease);
    if (done.contains(chip)) continue;
    const UniqueFd lock = host.is_read_only() ? UniqueFd() : host.store().lock_chip(chip, wait);
    if (!lock && !host.is_read_only()) {
      results.push_back(chip_busy(lease));
      continue;
    }
    done.insert(chip);
    for (Reclaimed& result : reclaim_slices_of(host, chip)) results.push_back(std::move(result));
  }
  return results;
}

std::optional<Reclaimed> release(Host& host, const std::string& id) {
  std::optional<Lease> lease = host.store().find(id);
  if (!lease) return std::nullopt;
  UniqueFd chip_lock;
  if (lease->slice) {
    chip_lock = host.store().lock_chip(sliced_chip(*lease), chip_lock_wait(host));
    if (!chip_lock) return chip_busy(*lease);
    lease = host.store().find(id);
  }
  if (!lease || (lease->holder.is_container && !is_gone(lease->holder))) return std::nullopt;
  return reclaim_lease(host, *lease, idle_wait);
}

}  // namespace vnpu
