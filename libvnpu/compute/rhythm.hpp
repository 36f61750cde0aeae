#pragma once

#include <cstdint>

#include "libvnpu/compute/clock.hpp"

namespace vnpu::limiter {

// This class learns how a program's work on one stream alternates with idle time. Neighbours use that to
// decide whether to wait for the program's next launch, to run beside it, or to take the chip.
class Rhythm {
 public:
  // A program that comes back within this time is still at work.
  static constexpr Nanos short_pause = millisecond;

  // `lag` is how long the host went on launching after the batch's work could have been done.
  void note_batch(Nanos work, std::uint32_t launches, Nanos lag);
  // The program launches again after the container had no work on the chip for this long.
  void note_pause(Nanos pause);

  // Returns the idle time since the last call that neighbours may have spent waiting for this program.
  [[nodiscard]] Nanos take_short_idle_time();

  [[nodiscard]] bool returns_soon() const { return last_pause_ < short_pause; }
  // The result is zero unless the program leaves the chip idle for a good part of its active time.
  [[nodiscard]] Nanos idle_per_launch() const;
  [[nodiscard]] Nanos burst() const { return usual_burst_ != 0 ? usual_burst_ : current_burst_; }

 private:
  void add_idle_time(Nanos idle);

  // These three are sums over the recent batches, with the older ones fading.
  Nanos work_ = 0;
  Nanos idle_ = 0;
  double launches_ = 0;
  Nanos untaken_idle_ = 0;
  Nanos last_pause_ = 0;
  Nanos current_burst_ = 0;
  Nanos usual_burst_ = 0;
};

}  // namespace vnpu::limiter
