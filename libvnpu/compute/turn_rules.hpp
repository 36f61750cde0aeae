// These rules decide whose turn it is on a shared chip. Every container applies them for itself to copies of
// the same pages, so no process is in charge. They touch no clock and no file.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "abi/priority.hpp"
#include "abi/sharing_format.hpp"
#include "libvnpu/compute/clock.hpp"

namespace vnpu::limiter {

// This is a container's policy and page, with every value brought into range. It has no default values,
// because a survey would otherwise clear a hundred unused ones for each batch.
struct Standing {
  std::uint32_t slot;
  int weight;
  Priority priority;
  bool is_readable;  // Otherwise the values below are zero, as for a container that has never launched.
  bool wants_solitude;
  std::uint32_t changes;
  std::uint64_t virtual_time;
  std::uint64_t virtual_start;
  Nanos turn_began;
  Nanos busy_until;
  Nanos active_until;  // This is busy_until and the grace after it.
  Nanos waiting_until;
  Nanos kernel;
  Nanos tolerated_kernel;
  Nanos burst;
};

[[nodiscard]] Standing standing_of(std::uint32_t slot, std::int64_t terms,
                                   const sharing_v1::Presence<sharing_v1::PlainWord>& page,
                                   Nanos current_time);

// This is one look at all containers of a chip.
struct Survey {
  Nanos time = 0;
  Standing self{};
  std::size_t neighbour_count = 0;
  std::array<Standing, sharing_v1::max_slots> storage;

  [[nodiscard]] std::span<const Standing> neighbours() const { return {storage.data(), neighbour_count}; }
};

// Without an obstacle, the container may launch.
struct Verdict {
  const Standing* obstacle = nullptr;
  Nanos look_again_at = 0;
};

// A waiting container looks again at least this often.
inline constexpr Nanos longest_nap = 5 * millisecond;

// The next container sets out `handover_lead` before the chip is free, because waking up takes time.
[[nodiscard]] Verdict judge_turn(const Survey& survey, Nanos handover_lead);
[[nodiscard]] bool holds_turn(const Survey& survey);
// Tells whether a neighbour has wanted the chip lately.
[[nodiscard]] bool is_contested(const Survey& survey);
// Tells whether the chip is idle only because neighbours wait for this container to launch more.
[[nodiscard]] bool keeps_chip_idle(const Survey& survey);

// Launched work cannot be taken back, so this limits how much of it a stream may have on the device.
struct Pace {
  Nanos batch = 0;   // A batch holds at most this much work. Zero means that the container is alone.
  Nanos refill = 0;  // The next batch is launched when this much work is left.
  bool protects_higher_priority = false;
};
[[nodiscard]] Pace choose_pace(const Survey& survey);

// The result is negative for a refund, in the arithmetic that wraps around.
[[nodiscard]] std::uint64_t virtual_cost(Nanos device_time, int weight);
// Returns how much virtual time the container must skip, so that it cannot hoard turns while it is idle.
[[nodiscard]] std::uint64_t forfeited_credit(const Survey& survey);

// A container that has had less than this part of the chip stops waiting, whatever its neighbours write.
[[nodiscard]] double guaranteed_share(const Survey& survey);

// Returns the length of the longest kernel or graph of the neighbours that may have run in the interval.
[[nodiscard]] Nanos longest_kernel_within(const Survey& survey, Interval interval);
// Returns how much of a neighbour's work falls into the interval.
[[nodiscard]] Nanos work_within(const sharing_v1::Spans<sharing_v1::PlainWord>& spans, Interval interval);

}  // namespace vnpu::limiter
