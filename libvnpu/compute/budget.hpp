#pragma once

#include <array>
#include <cstdint>

#include "abi/device_directory.hpp"
#include "libvnpu/compute/clock.hpp"

namespace vnpu::limiter {

// What the processes of a container share about one chip's time. All zeros is a fresh start.
struct Timeline {
  // Device time is paid for with waiting: at a cap of 25, each millisecond moves this on by four.
  std::atomic<Nanos> paid_until;
  // When the container kept the chip busy in the last second or so. A word holds a bit for each of 32 ticks,
  // and above them the number of that stretch of time.
  std::array<SharedWord, 1024> busy;
};

// A container's share of one chip. Every change is one atomic step, and nobody waits for anybody else.
class Budget {
 public:
  // An idle container saves up no more than its share of this.
  static constexpr Nanos saving_window = 100 * millisecond;
  // Bounds what one mismeasurement or a damaged file can cost.
  static constexpr Nanos longest_wait = 600 * second;

  constexpr Budget() = default;
  Budget(Timeline& timeline, std::uint32_t percent) : timeline_(&timeline), percent_(percent) {}

  [[nodiscard]] bool is_capped() const { return timeline_ != nullptr; }
  bool operator==(const Budget&) const = default;

  // Pays ahead for device time, and returns when the work may start.
  [[nodiscard]] Nanos book(Nanos device_time, Nanos current_time);

  // Pays for more device time than was booked, or takes some back.
  void correct(Nanos device_time, Nanos current_time);

  // Notes that a stream was busy, and returns the part that no other stream has reported: streams and
  // processes that overlap use the chip's time once.
  [[nodiscard]] Nanos note_busy(Nanos begin, Nanos end);

 private:
  [[nodiscard]] Nanos price_of(Nanos device_time) const;

  Timeline* timeline_ = nullptr;
  std::uint32_t percent_ = 0;
};

}  // namespace vnpu::limiter
