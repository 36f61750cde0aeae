#include "core/commit/lease_changes.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/host/lease_summaries.hpp"
#include "core/plan/limiter.hpp"
#include "core/sharing/slots.hpp"
#include "core/usage/record.hpp"

namespace vnpu {
namespace {

Lease with_room_for_both(Lease before, const Lease& after) {
  for (std::size_t index = 0; index < before.devices.size(); ++index) {
    GrantedDevice& device = before.devices[index];
    device.memory_limit = std::max(device.memory_limit, after.devices.at(index).memory_limit);
    device.compute_percent = std::max(device.compute_percent, after.devices.at(index).compute_percent);
  }
  return before;
}

}  // namespace

void add_lease(const LeaseStore& store, const Lease& lease, const UniqueFd& /*lock*/) {
  store.note_boot();
  note_host_alive(store.folder());
  try {
    store.write(lease);
  } catch (const Error&) {
    store.remove(lease.id);
    throw;
  }
}

void change_lease_limits(const LeaseStore& store, const Lease& before, const Lease& after,
                         bool memory_by_scheduler, const UniqueFd& /*lock*/) {
  drop_lease_summaries(store);
  try {
    // Wherever a kill ends this, the lease books no less than the container can use.
    store.write(with_room_for_both(before, after));
    update_slots(after);
    update_live_limits(store.container_folder(after.id), live_limits_of(after.devices, memory_by_scheduler));
  } catch (const Error&) {
    store.write(before);
    update_slots(before);
    throw;
  }
  store.write(after);
  record_limit_change(store.folder(), before);
}

void end_lease(const LeaseStore& store, const Lease& lease, const UniqueFd& /*lock*/) {
  // A kill between the two repeats the line later, which is harmless. The other order would lose it.
  record_lease_end(store.folder(), lease);
  store.remove(lease.id);
  try {
    free_slots(lease);
  } catch (const Error& error) {
    // The next container that shares the chip frees the slot.
    log(LogLevel::warning, lease.container, error.what());
  }
}

std::optional<std::string> try_to_end_lease(const LeaseStore& store, const Lease& lease,
                                            const UniqueFd& lock) {
  try {
    end_lease(store, lease, lock);
    return std::nullopt;
  } catch (const Error& error) {
    log(LogLevel::warning, lease.container, error.what());
    return error.what();
  }
}

}  // namespace vnpu
