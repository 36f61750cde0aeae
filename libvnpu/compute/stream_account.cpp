#include "libvnpu/compute/stream_account.hpp"

#include <algorithm>

namespace vnpu::limiter {
namespace {

// Neighbours wait out the margin if the container is killed, so it stays small.
constexpr Nanos largest_claim_margin = 3 * millisecond;

// Work counts as stalled when it is this late for no known reason.
constexpr Nanos stalled_after = 50 * millisecond;
constexpr Nanos shortest_renewed_claim = 12 * millisecond;

}  // namespace

bool StreamAccount::is_on_other_chip_than(const ChipAccess& chip) const {
  return chip_.resumptions != nullptr &&
         (chip.resumptions != chip_.resumptions || chip.account != chip_.account);
}

void StreamAccount::use_chip(const ChipAccess& chip) {
  if (chip_.resumptions == nullptr) {
    tag_ = chip.resumptions->new_tag(chip.account);
    if (chip.files != nullptr) turns = TurnTaker(*chip.files);
  }
  chip_ = chip;
}

bool StreamAccount::settle_finished(const Survey& survey) {
  const std::size_t before = batches.size();
  while (!batches.empty() && batches.oldest().closed_at != 0) {
    const Nanos asked_at = now();
    if (batches.oldest_is_pending()) {
      batches.oldest().pending_at = asked_at;
      if (forecast_.overdue > largest_claim_margin) follow_late_batch(survey, asked_at);
      break;
    }
    // A batch that cannot be measured has cost what was paid for it.
    if (const auto elapsed = batches.time_of_oldest()) settle(survey, batches.oldest(), *elapsed);
    batches.drop_oldest();
    stall_ = {};
  }
  if (before != 0) publish_forecast();
  return batches.size() != before;
}

// Late work may be waiting for a peer, which may in turn be waiting for a neighbour, so it cannot keep the
// chip for good. But it may also have gone on, and would then crawl between a neighbour's kernels. So it has
// the chip for long enough to finish, leaves it for a while, and claims it again.
void StreamAccount::follow_late_batch(const Survey& survey, Nanos current_time) {
  const Nanos expected = batches.oldest().expected;
  const Nanos time_to_finish = std::max(expected + expected / 2, shortest_renewed_claim);
  if (stall_.since == 0) {
    const bool may_wait = chip_.graphs_may_wait && expected > 0;
    stall_ = {.since = current_time - forecast_.overdue,
              .allowed = may_wait ? time_to_finish / 3 : stalled_after};
  }
  const Interval stretch{stall_.since, current_time};
  const bool peer_has_come = chip_.resumptions->delays_within(tag_, stretch).other_chip > 0;
  if (peer_has_come || (stall_.is_released && stretch.length() > stall_.allowed)) {
    stall_ = {.since = current_time, .allowed = time_to_finish, .has_released = stall_.has_released};
  } else if (!stall_.is_released &&
             stretch.length() - turns.neighbours_work_within(survey, stretch) > stall_.allowed) {
    stall_ = {
        .since = current_time, .allowed = time_to_finish * 2 / 3, .is_released = true, .has_released = true};
  }
}

// The container's streams queue behind each other, and each of them measures that time. An estimate has no
// place in time to compare, so it shrinks as much as the stream's recent measurements did.
Nanos StreamAccount::count_once(const Cost& cost) {
  constexpr int remembered_batches = 32;
  const Nanos repeated =
      Budget::whole_ticks_in(cost.busy) - budget().note_busy(cost.busy.begin, cost.busy.end);
  recently_repeated_ += repeated - recently_repeated_ / remembered_batches;
  recently_measured_ += cost.busy.length() - recently_measured_ / remembered_batches;
  const double repeated_part =
      static_cast<double>(recently_repeated_) / static_cast<double>(recently_measured_ + 1);
  return std::max(
      cost.total() - repeated - static_cast<Nanos>(repeated_part * static_cast<double>(cost.scattered)),
      Nanos{0});
}

void StreamAccount::settle(const Survey& survey, const Batch& batch, Nanos elapsed) {
  const Nanos current_time = now();
  const Interval interval = model.place(batch, elapsed, current_time);
  // A batch that took no longer than expected needs no excuse from the container's other streams.
  const bool is_late = batch.kind == Batch::Kind::graph || elapsed > batch.expected + batch.expected / 8;
  const Delays delays{.neighbours = turns.neighbours_work_within(survey, interval),
                      .longest_neighbour_kernel = longest_kernel_within(survey, interval),
                      .own = is_late ? chip_.resumptions->delays_within(tag_, interval) : OwnDelays{},
                      .has_peers = chip_.has_peers,
                      .graphs_may_wait = chip_.graphs_may_wait};
  const Cost cost = model.measure(batch, interval, delays);
  const Nanos used = count_once(cost);
  budget().correct(used - batch.prepaid, current_time);
  // All ranks of a collective end together. Counting from there makes them start together next time.
  if (cost.waited_for_peer) budget().count_from(cost.busy.begin, used);
  turns.publish_span(batch.span, interval, cost.total());
  turns.charge(survey, batch, used, std::min(delays.neighbours, interval.length() - cost.total()));
}

void StreamAccount::note_launch(const Survey& survey, const Batch& batch, bool was_held_back,
                                bool is_blocking) {
  if (was_held_back || batches.empty()) chip_.resumptions->note(tag_, batch.opened_at, was_held_back);
  if (is_blocking) {
    const Interval expected{batch.opened_at, batch.opened_at + batch.expected};
    turns.publish_span(batch.span, expected, batch.expected);
    turns.claim(expected.end + claim_margin(), true);
  } else {
    batches.push(batch);
    publish_forecast();
  }
  turns.begin_batch(survey, batch);
}

void StreamAccount::note_closed(Batch& batch) {
  batch.closed_at = now();
  const Nanos work_before = batch.expected;
  const Nanos idle_before = batch.kind == Batch::Kind::run ? batch.launches * turns.idle_per_launch() : 0;
  batch.expected = model.expected_cost(batch);
  // The host took longer than the device if it closed the batch after the batch's work could have ended.
  const Nanos could_end_at = forecast_.all_ends_at - idle_before - work_before + batch.expected;
  turns.note_closed(batch, batch.launches > 1 ? batch.closed_at - could_end_at : 0);
  publish_forecast();
}

void StreamAccount::note_device_idle() { turns.claim(std::min(now(), forecast_.all_ends_at), false); }

Nanos StreamAccount::claim_margin() const {
  if (turns.idle_per_launch() != 0) return 0;
  return model.has_measured() ? std::min(model.end_uncertainty(), largest_claim_margin)
                              : largest_claim_margin;
}

void StreamAccount::publish_forecast() {
  Nanos end = model.stream_idle_at();
  forecast_ = {.oldest_ends_at = end};
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const Batch& batch = batches.at(index);
    const Nanos begin = std::max(end, batch.opened_at);
    const bool is_open_run = batch.closed_at == 0 && batch.kind == Batch::Kind::run;
    end = std::max(begin + batch.expected + (is_open_run ? batch.launches * turns.idle_per_launch() : 0),
                   batch.closed_at);
    if (index == 0) {
      forecast_.overdue = std::max(batch.pending_at - end, Nanos{0});
      forecast_.oldest_ends_at = end += forecast_.overdue;
    }
    turns.publish_span(batch.span, {begin, end}, batch.expected);
  }
  forecast_.all_ends_at = end;
  if (batches.empty()) return turns.claim(end, false);
  forecast_.is_stalled = stall_.has_released;
  if (stall_.is_released) return;
  turns.claim(end + std::max(claim_margin(), std::min(4 * forecast_.overdue, largest_claim_margin)), true);
}

}  // namespace vnpu::limiter
