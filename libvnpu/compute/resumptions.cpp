#include "libvnpu/compute/resumptions.hpp"

#include <algorithm>

namespace vnpu::limiter {
namespace {

// An entry holds, from the top: the time in microseconds, the chip, the stream's number and the flag.
constexpr unsigned time_shift = 14;
constexpr unsigned chip_shift = 8;
constexpr std::uint32_t stream_numbers = 128;

}  // namespace

StreamTag Resumptions::new_tag(std::uint32_t chip) {
  return {chip, static_cast<std::uint32_t>(next_number_++ % stream_numbers)};
}

void Resumptions::note(StreamTag stream, Nanos time, bool was_held_back) {
  entries_[next_entry_++ % entries_.size()] = static_cast<std::uint64_t>(time / microsecond) << time_shift |
                                              stream.chip << chip_shift | stream.number << 1 |
                                              static_cast<std::uint32_t>(was_held_back);
}

OwnDelays Resumptions::delays_within(StreamTag stream, Interval interval) const {
  OwnDelays delays;
  for (const SharedWord& word : entries_) {
    const std::uint64_t entry = word.load(std::memory_order_relaxed);
    const Nanos time = static_cast<Nanos>(entry >> time_shift) * microsecond;
    if (time <= interval.begin || time >= interval.end) continue;
    if ((entry >> chip_shift) % max_devices != stream.chip) {
      delays.other_chip = std::max(delays.other_chip, time - interval.begin);
    } else if ((entry & 1) != 0 && (entry >> 1) % stream_numbers != stream.number) {
      delays.same_chip = std::max(delays.same_chip, time - interval.begin);
    }
  }
  return delays;
}

}  // namespace vnpu::limiter
