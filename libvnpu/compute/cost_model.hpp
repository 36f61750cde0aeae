#pragma once

#include <cstdint>

#include "libvnpu/compute/clock.hpp"

namespace vnpu::limiter {

// Launches on one stream between two events. Timing every kernel would cost more than many kernels take, so
// single ones are timed as samples, at random, between runs that are timed as a whole.
struct Batch {
  enum class Kind { sample, run, graph };

  Kind kind = Kind::sample;
  std::uint32_t launches = 0;
  Nanos prepaid = 0;
  // When the host recorded the two events.
  Nanos opened_at = 0;
  Nanos closed_at = 0;
};

// The device time that a batch took.
struct Cost {
  // The stream was busy throughout this stretch.
  Nanos busy_from = 0;
  Nanos busy_until = 0;
  // An estimate for the time before it, when the stream may have been waiting for the host.
  Nanos scattered = 0;
};

// What one stream's work has cost so far, and will probably cost next. Touches no clock and no device.
class CostModel {
 public:
  // Runs are sized to take about this long on the device.
  static constexpr Nanos run_time = 4 * millisecond;
  static constexpr std::uint32_t longest_run = 512;

  [[nodiscard]] bool can_predict(Batch::Kind kind) const;
  [[nodiscard]] Nanos predict(Batch::Kind kind, std::uint32_t launches) const;

  // Batches must come in the order of their launches. `elapsed` is the time between the two events.
  [[nodiscard]] Cost measure(const Batch& batch, Nanos elapsed, Nanos current_time);

  // The number of kernels before the next sample, which may be none.
  [[nodiscard]] std::uint32_t choose_run_length(bool is_held_back);
  // From 0 to `most`, so that samples do not fall into step with the program's loop.
  [[nodiscard]] std::uint32_t pick_up_to(std::uint32_t most);

 private:
  [[nodiscard]] Nanos estimate(const Batch& batch, Nanos certain, Nanos elapsed);

  Nanos mean_kernel_ = 0;
  Nanos last_kernel_ = 0;
  Nanos last_graph_ = 0;
  Nanos stream_idle_at_ = 0;
  std::uint32_t samples_ = 0;
  std::uint32_t run_limit_ = 0;
  bool last_run_was_guessed_ = false;
  bool has_timed_graph_ = false;
  std::uint64_t random_ = 0;
};

}  // namespace vnpu::limiter
