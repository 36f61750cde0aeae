#include "libvnpu/compute/cost_model.hpp"

#include <algorithm>

namespace vnpu::limiter {
namespace {

constexpr std::uint32_t samples_in_mean = 16;

// If the host took longer than this between a sample's events, it was probably preempted.
constexpr Nanos prompt_launch = 50 * microsecond;

// Below this, the events would take a noticeable part of the time that they measure.
constexpr Nanos briefest_run = 400 * microsecond;

}  // namespace

bool CostModel::can_predict(Batch::Kind kind) const {
  return kind == Batch::Kind::graph ? has_timed_graph_ : samples_ > 0;
}

// On the low side: a debt is simply paid later, but a wait that was too long is never made up for.
Nanos CostModel::predict(Batch::Kind kind, std::uint32_t launches) const {
  return kind == Batch::Kind::graph ? last_graph_ : launches * std::min(mean_kernel_, last_kernel_);
}

Cost CostModel::measure(const Batch& batch, Nanos elapsed, Nanos current_time) {
  elapsed = std::min(elapsed, current_time - batch.opened_at);
  const Nanos end = std::min(std::max(batch.opened_at, stream_idle_at_) + elapsed, current_time);
  stream_idle_at_ = end;
  // Once the last launch was queued, the stream had no reason to idle.
  const Nanos certain = std::clamp(end - batch.closed_at, Nanos{0}, elapsed);
  const Nanos busy = estimate(batch, certain, elapsed);
  if (batch.kind == Batch::Kind::run && batch.launches > 1) last_run_was_guessed_ = certain < busy * 3 / 4;
  if (busy == elapsed) return {end - elapsed, end};
  return {end - certain, end, busy - certain};
}

Nanos CostModel::estimate(const Batch& batch, Nanos certain, Nanos elapsed) {
  if (batch.kind == Batch::Kind::run) return std::clamp(batch.launches * mean_kernel_, certain, elapsed);
  if (batch.kind == Batch::Kind::graph) {
    has_timed_graph_ = true;
    return last_graph_ = elapsed;
  }
  const bool is_trusted = samples_ == 0 || elapsed - certain <= prompt_launch;
  last_kernel_ = is_trusted ? elapsed : std::clamp(2 * mean_kernel_, certain, elapsed);
  samples_ = std::min(samples_ + 1, samples_in_mean);
  mean_kernel_ += (last_kernel_ - mean_kernel_) / samples_;
  return last_kernel_;
}

// Runs start short, since a program's first kernels say little about the rest. They shrink again while their
// cost is mostly a guess and the cap holds the program back: more events then delay nothing.
std::uint32_t CostModel::choose_run_length(bool is_held_back) {
  if (samples_ == 0) return 0;
  const auto kernels_in = [this](Nanos time) {
    return static_cast<std::uint32_t>(std::min(time / std::max(mean_kernel_, Nanos{1}), Nanos{longest_run}));
  };
  const std::uint32_t wanted = is_held_back && last_run_was_guessed_
                                   ? std::max(run_limit_ / 2, kernels_in(briefest_run))
                                   : kernels_in(2 * run_time);
  run_limit_ = std::min(wanted, 2 * run_limit_ + 1);
  return pick_up_to(run_limit_);
}

std::uint32_t CostModel::pick_up_to(std::uint32_t most) {
  random_ = random_ * 6364136223846793005U + 1442695040888963407U;  // Knuth's linear congruential generator.
  return static_cast<std::uint32_t>(((random_ >> 32) * (most + std::uint64_t{1})) >> 32);
}

}  // namespace vnpu::limiter
