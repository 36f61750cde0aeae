#include "libvnpu/compute/cost_model.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace vnpu::limiter {
namespace {

constexpr std::uint32_t samples_in_mean = 16;

// If the host took longer than this between a sample's events, it was probably preempted.
constexpr Nanos prompt_launch = 50 * microsecond;

// Below this, the events would take a noticeable part of the time that they measure.
constexpr Nanos briefest_run = 400 * microsecond;

// Two turns overlap by up to this much on purpose, which is no error of a prediction.
constexpr Nanos handover_overlap = 200 * microsecond;

// A stream that has not been timed alone for this long asks for solitude, for a few batches.
constexpr Nanos lesson_lifetime = 500 * millisecond;
constexpr std::uint32_t most_tries_for_solitude = 8;

// A graph that may hold waits can become this much dearer at each replay. A real rise persists, whereas a
// wait ends once the ranks start together, so a rise that outlasts some replays is accepted whole.
constexpr int percent_rise_with_waits = 3;
constexpr std::uint32_t replays_until_accepted = 16;

Nanos closest_to(Nanos expected, Nanos lower, Nanos upper) {
  return std::clamp(expected, std::clamp(lower, Nanos{0}, upper), upper);
}

// Independent jobs on two chips also start during each other's batches. So a late rank excuses kernels only
// if its delay is what separates the measurement from the prediction.
Nanos excused_by_late_rank(Nanos expected, Nanos elapsed, Nanos delay) {
  return std::abs(elapsed - delay - expected) <= expected / 4 ? delay : 0;
}

}  // namespace

bool CostModel::can_predict(Batch::Kind kind) const {
  return kind == Batch::Kind::graph ? has_timed_graph_ : samples_ > 0;
}

std::size_t CostModel::index_of_graph(std::uintptr_t graph) {
  return (graph * 0x9e37'79b9'7f4a'7c15U) >> 56;  // This is Fibonacci hashing into 256 entries.
}

bool CostModel::knows_graph(std::uintptr_t graph) const {
  return graph != 0 && graphs_[index_of_graph(graph)].graph == graph;
}

Nanos CostModel::kernel_in_runs() const {
  if (last_run_was_guessed_ || timed_launches_ == 0) return mean_kernel_;
  return static_cast<Nanos>(timed_work_ / timed_launches_);
}

Nanos CostModel::expected_cost(const Batch& batch) const {
  if (batch.kind != Batch::Kind::graph) return batch.launches * kernel_in_runs();
  return knows_graph(batch.graph) ? graphs_[index_of_graph(batch.graph)].cost : last_graph_;
}

Nanos CostModel::prepayment(const Batch& batch) const {
  if (batch.kind == Batch::Kind::graph) return expected_cost(batch);
  return batch.launches * std::min(mean_kernel_, last_kernel_);
}

bool CostModel::wants_solitude() const { return needs_clean_lesson_ || last_lesson_at_ == 0; }

Interval CostModel::place(const Batch& batch, Nanos elapsed, Nanos current_time) {
  elapsed = std::min(elapsed, current_time - batch.opened_at);
  const Nanos earliest_end = std::max(batch.opened_at, stream_idle_at_) + elapsed;
  stream_idle_at_ = std::min(std::max(earliest_end, batch.pending_at), current_time);
  return {stream_idle_at_ - elapsed, stream_idle_at_};
}

Cost CostModel::measure(const Batch& batch, Interval interval, const Delays& delays) {
  const Nanos elapsed = interval.length();
  // Once the last launch was queued, the stream had no reason to idle.
  const Nanos certain = std::clamp(interval.end - batch.closed_at, Nanos{0}, elapsed);
  const Nanos late_rank =
      excused_by_late_rank(batch.expected, elapsed - delays.neighbours, delays.own.other_chip);
  const bool is_clean = delays.neighbours <= elapsed / 32;
  Nanos busy = 0;
  if (batch.kind == Batch::Kind::graph) {
    busy = measure_graph(batch, elapsed, delays);
  } else if (batch.kind == Batch::Kind::sample) {
    busy = measure_sample(certain, elapsed, delays.neighbours + late_rank, is_clean,
                          delays.longest_neighbour_kernel);
  } else {
    busy = measure_run(batch, certain, elapsed, delays.neighbours + late_rank, is_clean && late_rank == 0);
  }
  const bool is_guessed = batch.kind == Batch::Kind::run && last_run_was_guessed_;
  if (!is_guessed) note_lesson(is_clean, interval.end);
  if (!is_guessed && batch.expected > 0 && (batch.kind != Batch::Kind::sample || elapsed > briefest_run)) {
    cost_error_ += (std::abs(busy - batch.expected) - cost_error_) / 8;
    const Nanos miss = std::abs(elapsed - batch.expected) - handover_overlap;
    end_error_ += (std::clamp(miss, Nanos{0}, 4 * millisecond) - end_error_) / 8;
  }
  const bool has_peers = delays.has_peers || delays.own.other_chip > 0;
  const Nanos unbroken = busy == elapsed || batch.kind == Batch::Kind::graph ? busy : std::min(busy, certain);
  return {.busy = {interval.end - unbroken, interval.end},
          .scattered = busy - unbroken,
          .waited_for_peer = batch.kind == Batch::Kind::graph && has_peers && delays.own.same_chip == 0 &&
                             elapsed - delays.neighbours - busy > busy / 32};
}

Nanos CostModel::measure_sample(Nanos certain, Nanos elapsed, Nanos delay, bool is_clean,
                                Nanos neighbours_kernel) {
  const bool is_trusted = samples_ == 0 || elapsed - certain <= prompt_launch;
  const Nanos upper = is_trusted ? elapsed : std::clamp(2 * mean_kernel_, certain, elapsed);
  const Nanos busy = closest_to(mean_kernel_, upper - delay, upper);
  if (is_clean) {
    // Until a sample has been timed alone, the mean is provisional.
    if (!std::exchange(has_clean_sample_, true)) samples_ = 0;
    learn_from(last_kernel_ = busy, 1);
  } else if (has_clean_sample_) {
    return busy;
  } else {
    // A stream that is never alone must not conclude that its kernels are free. It takes half of a disturbed
    // sample for its own, unless it knows better and a neighbour's kernel explains the rest.
    last_kernel_ = std::max(busy, samples_ == 0 ? upper / 2 : std::min(upper / 2, upper - neighbours_kernel));
    timed_work_ = timed_launches_ = 0;
  }
  samples_ = std::min(samples_ + 1, samples_in_mean);
  mean_kernel_ += (last_kernel_ - mean_kernel_) / samples_;
  return busy;
}

Nanos CostModel::measure_run(const Batch& batch, Nanos certain, Nanos elapsed, Nanos delay, bool is_clean) {
  if (batch.launches > 1) last_run_was_guessed_ = certain < elapsed * 3 / 4;
  const Nanos busy = closest_to(batch.launches * kernel_in_runs(), certain - delay, elapsed);
  if (is_clean && !last_run_was_guessed_) {
    // A run that hardly waited for the host teaches its whole time, so that the mean can rise as well as
    // fall.
    learn_from(certain >= elapsed * 15 / 16 ? elapsed : busy, batch.launches);
  }
  return busy;
}

Nanos CostModel::measure_graph(const Batch& batch, Nanos elapsed, const Delays& delays) {
  const bool is_known = knows_graph(batch.graph);
  const Nanos expected = is_known ? expected_cost(batch) : 0;
  const Nanos own_delay = std::max(delays.own.other_chip, is_known ? delays.own.same_chip : 0);
  Nanos busy = closest_to(expected, elapsed - delays.neighbours - own_delay, elapsed);
  const Nanos bound = expected + expected * percent_rise_with_waits / 100;
  graphs_above_bound_ = is_known && delays.graphs_may_wait && busy > bound ? graphs_above_bound_ + 1 : 0;
  if (graphs_above_bound_ > 0 && graphs_above_bound_ < replays_until_accepted) busy = bound;
  has_timed_graph_ = true;
  graphs_[index_of_graph(batch.graph)] = {batch.graph, busy};
  return last_graph_ = busy;
}

void CostModel::learn_from(Nanos work, std::uint32_t launches) {
  constexpr double remembered_work = 32.0 * millisecond;
  const double kept = 1 - std::clamp(static_cast<double>(work) / remembered_work, 1.0 / 16, 0.5);
  timed_work_ = timed_work_ * kept + static_cast<double>(work);
  timed_launches_ = timed_launches_ * kept + launches;
}

void CostModel::note_lesson(bool is_clean, Nanos current_time) {
  if (is_clean || (wants_solitude() && ++tries_for_solitude_ >= most_tries_for_solitude)) {
    // A stream that never finds solitude goes back to learning from disturbed samples.
    if (!is_clean) has_clean_sample_ = false;
    last_lesson_at_ = current_time;
    tries_for_solitude_ = 0;
  }
  needs_clean_lesson_ = current_time - last_lesson_at_ > lesson_lifetime;
}

// Runs start short, since a program's first kernels say little about the rest. They shrink again while their
// cost is mostly a guess and the cap holds the program back: more events then delay nothing.
std::uint32_t CostModel::choose_run_length(Nanos run_time, Nanos idle_per_launch, bool is_held_back) {
  if (samples_ == 0) return 0;
  const Nanos per_launch = std::max(std::max(mean_kernel_, kernel_in_runs()) + idle_per_launch, Nanos{1});
  const auto kernels_in = [&](Nanos time) {
    return static_cast<std::uint32_t>(std::min(time / per_launch, Nanos{longest_run}));
  };
  std::uint32_t wanted = kernels_in(run_time);
  if (is_held_back && last_run_was_guessed_)
    wanted = std::min(wanted, std::max(run_limit_ / 2, kernels_in(briefest_run)));
  run_limit_ = std::min(wanted, 2 * run_limit_ + 1);
  return run_limit_ - pick_up_to((run_limit_ + 1) / 2);
}

std::uint32_t CostModel::pick_up_to(std::uint32_t most) {
  random_ = random_ * 6364136223846793005U + 1442695040888963407U;  // Knuth's linear congruential generator.
  return static_cast<std::uint32_t>(((random_ >> 32) * (most + std::uint64_t{1})) >> 32);
}

}  // namespace vnpu::limiter
