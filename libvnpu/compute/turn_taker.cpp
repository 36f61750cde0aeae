#include "libvnpu/compute/turn_taker.hpp"

#include <algorithm>
#include <utility>

namespace vnpu::limiter {
namespace {

// A waiting container keeps its place for this long after it should have woken.
constexpr Nanos wake_margin = 2 * millisecond;
// Neighbours are woken when a claim has shrunk by more than this.
constexpr Nanos noticeable_time = 100 * microsecond;
// A neighbour can wake us as often as it likes, so two looks are at least this far apart.
constexpr Nanos shortest_nap = 20 * microsecond;

// A thread that has woken needs about this long to get a kernel onto the chip.
constexpr Nanos launch_delay = 60 * microsecond;
constexpr Nanos longest_oversleep = 400 * microsecond;
// A longer kernel is not launched early, because it could get ahead of the last kernels of the turn before.
constexpr Nanos longest_early_kernel = 8 * millisecond;
// On a quiet chip, one look at the neighbours serves for this long.
constexpr Nanos quiet_time = 200 * microsecond;

void publish(sharing_v1::MappedWord& word, Nanos value) { word.store(value, std::memory_order_release); }

}  // namespace

TurnTaker::TurnTaker(ChipFiles& files) : files_(&files) {
  lane_ = static_cast<std::uint32_t>(static_cast<std::uint64_t>(page().next_lane++) %
                                     page().presence.busy_until.size());
}

void TurnTaker::look(Survey& survey) {
  if (!has_slot()) return;
  const bool is_quiet = now() < quiet_until_;
  files_->take_survey(survey, is_quiet);
  if (!is_quiet && !is_contested(survey)) quiet_until_ = survey.time + quiet_time;
  has_neighbours_ = !survey.neighbours().empty();
}

void TurnTaker::note_arrival(const Survey& survey) {
  if (!has_slot()) return;
  const Nanos pause = survey.time - std::max(survey.self.busy_until, last_closed_at_);
  if (survey.self.busy_until < survey.time && pause > 0) rhythm_.note_pause(pause);
  // Idle time that neighbours spent waiting for this container counts against its weight, and not as use.
  const Nanos idle = rhythm_.take_short_idle_time();
  const std::uint64_t skipped =
      forfeited_credit(survey) + (keeps_chip_idle(survey) ? virtual_cost(idle, survey.self.weight) : 0);
  if (skipped != 0) page().presence.virtual_time += static_cast<std::int64_t>(skipped);
}

bool TurnTaker::ask_for_turn(Survey& survey, const Batch& batch, bool wants_solitude, Nanos wake_by) {
  if (!has_slot()) return true;
  auto& presence = page().presence;
  Standing& self = survey.self;
  self.virtual_time = static_cast<std::uint64_t>(presence.virtual_time.load());
  publish(presence.kernel, self.kernel = batch.expected / batch.launches);
  publish(presence.tolerated_kernel, self.tolerated_kernel = 2 * rhythm_.idle_per_launch());
  publish(presence.wants_solitude, static_cast<Nanos>(self.wants_solitude = wants_solitude));
  publish(presence.burst, rhythm_.burst());

  const bool is_long_kernel = batch.kind != Batch::Kind::graph && self.kernel > longest_early_kernel;
  const Verdict verdict = judge_turn(survey, is_long_kernel ? 0 : usual_oversleep_ + launch_delay);
  if (verdict.obstacle == nullptr && waiting_since_ == 0) return true;
  const bool begins_to_wait = waiting_since_ == 0;
  if (begins_to_wait) waiting_since_ = survey.time;
  const Nanos allowed = std::min(count_wait(survey), waiting_since_ + longest_wait - survey.time);
  if (verdict.obstacle == nullptr || allowed <= 0) return true;

  const Nanos wake_at = std::min({verdict.look_again_at, wake_by, survey.time + allowed});
  publish(presence.waiting_until, std::max(self.waiting_until, wake_at + wake_margin));
  // A neighbour may be asleep because it expects this container to launch more.
  if (begins_to_wait) announce_change();
  files_->sleep_on(*verdict.obstacle, wake_at);
  const Nanos woke_at = now();
  if (woke_at >= wake_at) note_oversleep(woke_at - wake_at);
  if (!begins_to_wait && woke_at < std::min(survey.time + shortest_nap, wake_at))
    sleep_until(survey.time + shortest_nap);
  return false;
}

// Small steps towards each value follow the median, which a rare long delay does not move.
void TurnTaker::note_oversleep(Nanos oversleep) {
  constexpr Nanos step = 8 * microsecond;
  usual_oversleep_ =
      std::clamp(oversleep, usual_oversleep_ - step, std::min(usual_oversleep_ + step, longest_oversleep));
}

// Time during which the container has work on the chip is no wait, and its threads' waits count once.
Nanos TurnTaker::count_wait(const Survey& survey) {
  const Nanos counted_until = page().wait_counted_until.exchange(survey.time);
  const Nanos since = std::max({waiting_since_, survey.self.busy_until, counted_until});
  const Nanos waited = since < survey.time ? survey.time - since : 0;
  page().totals.waited += waited;
  const Nanos unearned = page().unearned_wait.fetch_add(waited);
  if (unearned >= -longest_wait && unearned <= 2 * tolerance) return tolerance - unearned - waited;
  page().unearned_wait = unearned < 0 ? -longest_wait : 2 * tolerance;
  return unearned < 0 ? longest_wait : 0;
}

// The claim comes first: a neighbour that saw only the new virtual time would take the chip for free.
void TurnTaker::begin_batch(const Survey& survey, const Batch& batch) {
  if (!has_slot()) return;
  auto& presence = page().presence;
  if (!holds_turn(survey)) publish(presence.turn_began, survey.time);
  const auto cost = static_cast<std::int64_t>(virtual_cost(batch.booked, survey.self.weight));
  publish(presence.virtual_start, presence.virtual_time.fetch_add(cost));
  earn_wait(survey, batch.booked);
  stop_waiting();
}

void TurnTaker::stop_waiting() {
  if (std::exchange(waiting_since_, 0) == 0) return;
  publish(page().presence.waiting_until, 0);
  announce_change();
}

void TurnTaker::note_closed(const Batch& batch, Nanos lag) {
  last_closed_at_ = batch.closed_at;
  rhythm_.note_batch(batch.expected, batch.launches, lag);
}

void TurnTaker::claim(Nanos until, bool has_work) {
  if (!has_slot()) return;
  const Nanos earlier_claim = std::exchange(claimed_until_, until);
  if (until == earlier_claim) return;
  publish_grace();
  publish(page().presence.busy_until[lane_], until);
  if (!has_neighbours_ || until > earlier_claim - noticeable_time) return;
  if (has_work || earlier_claim > now()) announce_change();
}

void TurnTaker::set_held_back(bool is_held_back) {
  if (!has_slot() || std::exchange(is_held_back_, is_held_back) == is_held_back) return;
  publish_grace();
  if (is_held_back && has_neighbours_) announce_change();
}

void TurnTaker::publish_grace() {
  publish(page().presence.grace, rhythm_.returns_soon() && !is_held_back_ ? Rhythm::short_pause : 0);
}

void TurnTaker::announce_change() {
  ++page().presence.changes;
  wake_sleepers_on(&page().presence.changes);
}

std::uint32_t TurnTaker::reserve_span() {
  if (!has_slot()) return 0;
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(page().next_span++) % page().spans.size());
}

void TurnTaker::publish_span(std::uint32_t span, Interval interval, Nanos work) {
  if (!has_neighbours_) return;
  auto& [begin, end, amount] = page().spans[span];
  publish(begin, interval.begin);
  publish(end, interval.end);
  publish(amount, std::min(work, interval.length()));
}

Nanos TurnTaker::neighbours_work_within(const Survey& survey, Interval interval) {
  return has_slot() ? files_->neighbours_work_within(survey, interval) : 0;
}

void TurnTaker::charge(const Survey& survey, const Batch& batch, Nanos used, Nanos queued) {
  if (!has_slot()) return;
  page().presence.virtual_time +=
      static_cast<std::int64_t>(virtual_cost(used - batch.booked, survey.self.weight));
  add_to_totals(used, survey.time);
  page().totals.waited += queued;
  page().unearned_wait += queued;
  earn_wait(survey, used - batch.booked);
}

// At a guaranteed share of a quarter, each millisecond of work earns the neighbours three of waiting. They
// cannot save up more than the latest batch has earned.
void TurnTaker::earn_wait(const Survey& survey, Nanos work) {
  constexpr auto bound = static_cast<double>(longest_wait);
  const double wait = static_cast<double>(work) * (1 / guaranteed_share(survey) - 1);
  const auto earned = static_cast<Nanos>(std::clamp(wait, -bound, bound));
  Nanos seen = page().unearned_wait;
  Nanos unearned = 0;
  do {
    unearned = std::clamp(seen, -longest_wait, 2 * tolerance);
    unearned = earned < 0 ? unearned - earned : std::min(unearned, std::max(unearned - earned, -earned));
  } while (!page().unearned_wait.compare_exchange_weak(seen, unearned));
}

void TurnTaker::add_to_totals(Nanos used, Nanos current_time) {
  auto& totals = page().totals;
  totals.used += used;
  const std::int64_t period = current_time / sharing_v1::period_ns;
  auto& word = totals.recent[static_cast<std::size_t>(period) % totals.recent.size()];
  std::int64_t seen = word;
  std::int64_t microseconds = 0;
  do {
    microseconds = (seen >> 32 == period ? seen & 0xffff'ffff : 0) + (used + microsecond / 2) / microsecond;
  } while (
      !word.compare_exchange_weak(seen, period << 32 | std::min<std::int64_t>(microseconds, 0xffff'ffff)));
}

}  // namespace vnpu::limiter
