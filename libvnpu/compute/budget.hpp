#pragma once

#include <array>
#include <cstdint>

#include "abi/device_directory.hpp"
#include "libvnpu/compute/clock.hpp"

namespace vnpu::limiter {

// The processes of a container share this for each chip. All zeros is a fresh start.
struct Timeline {
  // Device time is paid for with waiting: at a cap of 25, each millisecond moves this on by four.
  std::atomic<Nanos> paid_until;
  // This records when the container kept the chip busy in the last second or so. A word holds a bit for each
  // of 32 ticks, and above them the number of that stretch of time.
  std::array<SharedWord, 1024> busy;
};

// This is a container's cap on one chip. Every change is one atomic step, and nobody waits for anybody else.
class Budget {
 public:
  // An idle container saves up no more than its share of this.
  static constexpr Nanos saving_window = 100 * millisecond;
  // This bounds what one mismeasurement or a damaged file can cost.
  static constexpr Nanos longest_wait = 600 * second;

  [[nodiscard]] static constexpr bool is_cap(std::uint32_t percent) { return percent > 0 && percent < 100; }

  constexpr Budget() = default;
  // Without a cap, a budget delays nothing and only keeps the record of busy time.
  Budget(Timeline& timeline, std::uint32_t percent) : timeline_(&timeline), percent_(percent) {}

  [[nodiscard]] bool is_open() const { return timeline_ != nullptr; }
  [[nodiscard]] bool is_capped() const { return is_cap(percent_); }

  // Pays ahead for device time, and returns when the work may start. On a contested chip the container keeps
  // more savings, so that it can make up for the time that it waited for its turn.
  [[nodiscard]] Nanos book(Nanos device_time, Nanos current_time, bool is_contested);

  // Treats work that has been paid for as if it had started no sooner than `start`.
  void count_from(Nanos start, Nanos device_time);

  // Pays for more device time than was booked, or takes some back.
  void correct(Nanos device_time, Nanos current_time);

  // Notes that a stream was busy, and returns the part that no other stream has reported: streams and
  // processes that overlap use the chip's time once.
  [[nodiscard]] Nanos note_busy(Nanos begin, Nanos end);
  // This is what note_busy returns for a stretch that overlaps no other.
  [[nodiscard]] static Nanos whole_ticks_in(Interval interval);

 private:
  [[nodiscard]] Nanos price_of(Nanos device_time) const;

  Timeline* timeline_ = nullptr;
  std::uint32_t percent_ = 0;
};

}  // namespace vnpu::limiter
