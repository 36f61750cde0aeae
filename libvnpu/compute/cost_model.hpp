#pragma once

#include <array>
#include <cstdint>

#include "libvnpu/compute/clock.hpp"
#include "libvnpu/compute/resumptions.hpp"

namespace vnpu::limiter {

// A batch is the launches on one stream between two events. Timing every kernel would cost more than many
// kernels take, so single ones are timed as samples, at random, between runs that are timed as a whole.
struct Batch {
  enum class Kind { sample, run, graph };

  Kind kind = Kind::sample;
  std::uint32_t launches = 0;
  std::uintptr_t graph = 0;  // This tells graphs apart. Zero stands for work of an unknown kind.
  std::uint32_t span = 0;    // This is its entry on the container's page.
  Nanos expected = 0;
  Nanos prepaid = 0;  // This much was charged to the cap before the launch.
  Nanos booked = 0;   // This much was charged to the weight before the launch.
  // The host recorded the two events at these times.
  Nanos opened_at = 0;
  Nanos closed_at = 0;
  Nanos pending_at = 0;  // The batch was last seen unfinished at this time.
};

// These are the reasons why a batch may have taken longer than its own kernels did.
struct Delays {
  Nanos neighbours = 0;
  Nanos longest_neighbour_kernel = 0;
  OwnDelays own;
  bool has_peers = false;
  bool graphs_may_wait = false;  // They may wait for ranks in other containers, or for an update by the host.
};

// This is the device time that a batch took.
struct Cost {
  Interval busy;  // The stream was busy throughout this stretch.
  // This is an estimate for the time before it, when the stream may have been waiting for the host.
  Nanos scattered = 0;
  bool waited_for_peer = false;

  [[nodiscard]] Nanos total() const { return busy.length() + scattered; }
};

// This class knows what one stream's work has cost so far, and will probably cost next. It touches no clock
// and no device.
//
// Events give only the time from a batch's start to its end. Whatever else may have happened in between sets
// a lower bound, and the batch is charged the value between the two bounds that is closest to the prediction.
class CostModel {
 public:
  static constexpr std::uint32_t longest_run = 512;

  [[nodiscard]] bool can_predict(Batch::Kind kind) const;
  [[nodiscard]] bool has_measured() const { return has_timed_graph_ || samples_ > 0; }
  [[nodiscard]] Nanos expected_cost(const Batch& batch) const;
  // This errs on the low side: a debt is paid later, but a wait that was too long is never made up for.
  [[nodiscard]] Nanos prepayment(const Batch& batch) const;
  // Batches usually cost within this much of what was expected.
  [[nodiscard]] Nanos cost_uncertainty() const { return 3 * cost_error_; }
  // Batches usually end within this much of when they were expected to, which neighbours affect as well.
  [[nodiscard]] Nanos end_uncertainty() const { return 3 * end_error_; }
  // Predictions go stale unless a batch is sometimes timed with no neighbour on the chip.
  [[nodiscard]] bool wants_solitude() const;

  // Batches must come to these two in the order of their launches. `elapsed` is the time between the events.
  [[nodiscard]] Interval place(const Batch& batch, Nanos elapsed, Nanos current_time);
  [[nodiscard]] Cost measure(const Batch& batch, Interval interval, const Delays& delays);
  [[nodiscard]] Nanos stream_idle_at() const { return stream_idle_at_; }

  // Returns the number of kernels before the next sample, which may be none. They take the host and the
  // device at most about `run_time`.
  [[nodiscard]] std::uint32_t choose_run_length(Nanos run_time, Nanos idle_per_launch, bool is_held_back);
  // The result is from 0 to `most`, so that samples do not fall into step with the program's loop.
  [[nodiscard]] std::uint32_t pick_up_to(std::uint32_t most);

 private:
  struct GraphCost {
    std::uintptr_t graph = 0;
    Nanos cost = 0;
  };

  [[nodiscard]] static std::size_t index_of_graph(std::uintptr_t graph);
  [[nodiscard]] bool knows_graph(std::uintptr_t graph) const;
  [[nodiscard]] Nanos kernel_in_runs() const;
  [[nodiscard]] Nanos measure_sample(Nanos certain, Nanos elapsed, Nanos delay, bool is_clean,
                                     Nanos neighbours_kernel);
  [[nodiscard]] Nanos measure_run(const Batch& batch, Nanos certain, Nanos elapsed, Nanos delay,
                                  bool is_clean);
  [[nodiscard]] Nanos measure_graph(const Batch& batch, Nanos elapsed, const Delays& delays);
  void learn_from(Nanos work, std::uint32_t launches);
  void note_lesson(bool is_clean, Nanos current_time);

  Nanos mean_kernel_ = 0;  // This comes from samples.
  Nanos last_kernel_ = 0;
  // These fading sums come from all batches that never waited for the host.
  double timed_work_ = 0;
  double timed_launches_ = 0;
  Nanos last_graph_ = 0;
  Nanos cost_error_ = 0;
  Nanos end_error_ = 0;
  Nanos stream_idle_at_ = 0;
  Nanos last_lesson_at_ = 0;
  std::uint32_t samples_ = 0;
  std::uint32_t run_limit_ = 0;
  std::uint32_t tries_for_solitude_ = 0;
  std::uint32_t graphs_above_bound_ = 0;
  bool has_clean_sample_ = false;
  bool needs_clean_lesson_ = false;
  bool last_run_was_guessed_ = false;
  bool has_timed_graph_ = false;
  std::uint64_t random_ = 0;
  std::array<GraphCost, 256> graphs_{};
};

}  // namespace vnpu::limiter
