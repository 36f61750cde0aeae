#include "core/commit/commit.hpp"

#include "core/base/log.hpp"
#include "core/commit/lease_changes.hpp"
#include "core/commit/make_slice.hpp"
#include "core/commit/reclaim.hpp"
#include "core/decide/leftovers.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/retry.hpp"
#include "core/host/lease_summaries.hpp"
#include "core/host/read_host.hpp"
#include "core/host/seen_chips.hpp"
#include "core/host/share_refusal.hpp"
#include "core/host/stored_facts.hpp"

namespace vnpu {
namespace {

DriverFacts& started_driver(const HostHandles& host, Snapshot& snapshot) {
  if (!snapshot.facts) snapshot.facts = read_stored_facts(host);
  start_driver(host, *snapshot.facts);
  return *snapshot.facts;
}

void free_leftovers(const HostHandles& host, const std::vector<std::string>& ids, Snapshot& snapshot) {
  DriverFacts& facts = started_driver(host, snapshot);
  for (const std::string& id : ids) {
    const std::optional<Reclaimed> result = release(host, id);
    if (!result) continue;
    facts.chips[chip_of(result->lease.devices.front().id)].slices.reset();
    if (!host.store.find(id)) continue;
    FailedReclaim& failed = snapshot.failed_reclaims[id];
    // Only a failure may pass. Whatever else kept the lease has been waited for.
    failed.tries += result->outcome == Reclaimed::failed ? 1 : max_reclaim_tries;
    failed.reason = result->reason;
    return;
  }
}

void switch_share_mode_on(const HostHandles& host, int chip, Snapshot& snapshot) {
  ChipFacts& facts = started_driver(host, snapshot).chips[chip];
  try {
    facts.state = retry_call(host.retry_for, [&] {
      // Another start may have switched it, and its container may already keep the chip busy.
      const auto state_now = [&] { return host.driver.report(chip, std::nullopt).state; };
      if (const ChipState state = state_now(); state.shared) return state;
      try {
        host.driver.set_share_mode(chip, true);
        log(LogLevel::info, "pools", fmt::format("share mode on for chip {}", chip));
      } catch (const DriverError& error) {
        if (error.leaves_doubt() || !state_now().shared) throw;
      }
      const ChipState state = state_now();
      if (state.shared) return state;
      throw DriverError(fmt::format("cannot switch share mode on for chip {}", chip),
                        "the driver accepted the call and changed nothing", usual_driver_fix);
    });
    withdraw_reading(host);
    forget_share_refusal(host);
  } catch (const DriverError& error) {
    note_share_refusal(host, error);
    facts.failure = error.refusal();
  }
}

// Only such a lease may be left unread by a start on another chip.
std::optional<int> only_chip_of(const Lease& lease) {
  if (lease.devices.size() != 1 || lease.claims_every_chip || is_slice_id(lease.devices.front().id))
    return std::nullopt;
  return lease.devices.front().id;
}

void keep_what_was_learnt(const HostHandles& host, const Question& question, Snapshot& snapshot) {
  if (question.topic == Question::late_chips) {
    note_seen_chips(host, snapshot.nodes,
                    !snapshot.missing_chips.empty() && !snapshot.missing_chips_may_come);
  } else if (question.topic != Question::stored_facts && snapshot.facts) {
    store_facts(host, *snapshot.facts);
  }
}

}  // namespace

LockedDecision decide_under_lock(const HostHandles& host, const Request& request, const Requester& requester,
                                 Snapshot& snapshot) {
  if (needs_chip_facts(request)) answer(host, {.topic = Question::stored_facts}, snapshot);
  if (std::exchange(snapshot.chips_to_note, false)) note_seen_chips(host, snapshot.nodes, false);
  while (true) {
    UniqueFd lock = host.store.lock();
    refresh_tenancy(host, snapshot, leases_in_question(request, requester));
    if (snapshot.tenancy.summaries_lack_some) write_lease_summaries(host.store, snapshot.tenancy.live);
    // An ended lease holds nothing, so one whose files cannot be removed must not fail every start.
    for (const Lease& lease : std::exchange(snapshot.tenancy.ended, {}))
      try_to_end_lease(host.store, lease, lock);
    Verdict verdict = decide(request, requester, snapshot);
    if (auto* decision = std::get_if<Decision>(&verdict)) return {std::move(*decision), std::move(lock)};
    if (const auto* refusal = std::get_if<Refusal>(&verdict)) throw Error(*refusal);
    lock = UniqueFd();
    answer(host, std::get<Question>(verdict), snapshot);
    keep_what_was_learnt(host, std::get<Question>(verdict), snapshot);
  }
}

std::optional<Lease> commit(const HostHandles& host, const Decision& decision, const LeaseDrafter& draft,
                            UniqueFd lock, Snapshot& snapshot) {
  if (!decision.leftovers_to_free.empty()) {
    lock = UniqueFd();
    free_leftovers(host, decision.leftovers_to_free, snapshot);
    return std::nullopt;
  }
  if (!decision.chips_to_share.empty()) {
    lock = UniqueFd();
    for (const int chip : decision.chips_to_share) switch_share_mode_on(host, chip, snapshot);
    return std::nullopt;
  }
  Lease lease = draft(decision);
  lease.devices = decision.devices;
  lease.id = new_lease_id(lease.container, only_chip_of(lease));
  if (decision.new_template && snapshot.facts) {
    ChipFacts& facts = snapshot.facts->chips[chip_of(lease.devices.front().id)];
    return make_slice(host, std::move(lease), *decision.new_template, std::move(lock), facts);
  }
  add_lease(host.store, lease, lock);
  return lease;
}

Grant acquire(const HostHandles& host, const Request& request, const Requester& requester,
              const LeaseDrafter& draft, Snapshot& snapshot) {
  while (true) {
    LockedDecision locked = decide_under_lock(host, request, requester, snapshot);
    if (auto lease = commit(host, locked.decision, draft, std::move(locked.lock), snapshot))
      return {std::move(*lease), std::move(locked.decision.warnings)};
  }
}

}  // namespace vnpu
