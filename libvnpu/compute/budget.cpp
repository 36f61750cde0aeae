#include "libvnpu/compute/budget.hpp"

#include <algorithm>
#include <bit>

namespace vnpu::limiter {
namespace {

constexpr Nanos tick = 32 * microsecond;
constexpr std::int64_t ticks_per_word = 32;

// Sets bits in the word for a stretch of time, and returns how many of them were clear.
int set_busy_bits(SharedWord& word, std::uint32_t stretch, std::uint32_t bits) {
  constexpr std::uint32_t plausible_lead = 1 << 20;
  std::uint64_t seen = word;
  while (true) {
    const std::uint32_t lead = static_cast<std::uint32_t>(seen >> 32) - stretch;
    // A report so late that its word has been reused counts in full.
    if (lead > 0 && lead < plausible_lead) return std::popcount(bits);
    const std::uint32_t known = lead == 0 ? static_cast<std::uint32_t>(seen) : 0;
    if (word.compare_exchange_weak(seen, std::uint64_t{stretch} << 32 | known | bits)) {
      return std::popcount(bits & ~known);
    }
  }
}

// Only damage puts the word out of range.
Nanos sound_or_now(Nanos paid_until, Nanos current_time) {
  return paid_until >= 0 && paid_until <= current_time + 2 * Budget::longest_wait ? paid_until : current_time;
}

}  // namespace

Nanos Budget::price_of(Nanos device_time) const {
  return std::clamp(device_time, -longest_wait, longest_wait) * 100 / percent_;
}

Nanos Budget::book(Nanos device_time, Nanos current_time, bool is_contested) {
  if (!is_capped()) return current_time;
  // A burst also earns time while it runs, so these savings last for exactly the container's share of the
  // window.
  const Nanos savings = is_contested ? saving_window : saving_window * (100 - percent_) / 100;
  Nanos seen = timeline_->paid_until;
  while (true) {
    const Nanos start = std::max(sound_or_now(seen, current_time), current_time - savings);
    const Nanos paid = std::min(start + price_of(device_time), current_time + longest_wait);
    if (timeline_->paid_until.compare_exchange_weak(seen, paid)) return start;
  }
}

void Budget::count_from(Nanos start, Nanos device_time) {
  if (!is_capped()) return;
  const Nanos paid = start + std::min(price_of(device_time), longest_wait);
  Nanos seen = timeline_->paid_until;
  while (seen < paid && !timeline_->paid_until.compare_exchange_weak(seen, paid)) {
  }
}

void Budget::correct(Nanos device_time, Nanos current_time) {
  if (!is_capped()) return;
  Nanos seen = timeline_->paid_until;
  Nanos paid = 0;
  do {
    paid = std::clamp(sound_or_now(seen, current_time) + price_of(device_time), Nanos{0},
                      current_time + longest_wait);
  } while (!timeline_->paid_until.compare_exchange_weak(seen, paid));
}

Nanos Budget::whole_ticks_in(Interval interval) {
  return (interval.end / tick - interval.begin / tick) * tick;
}

Nanos Budget::note_busy(Nanos begin, Nanos end) {
  const std::int64_t end_tick = end / tick;
  std::int64_t fresh_ticks = 0;
  for (std::int64_t first = begin / tick; first < end_tick;) {
    const std::int64_t stretch = first / ticks_per_word;
    const std::int64_t count = std::min(end_tick, (stretch + 1) * ticks_per_word) - first;
    const std::uint64_t bits = ((std::uint64_t{1} << count) - 1) << (first % ticks_per_word);
    fresh_ticks += set_busy_bits(timeline_->busy[stretch % timeline_->busy.size()],
                                 static_cast<std::uint32_t>(stretch), static_cast<std::uint32_t>(bits));
    first += count;
  }
  return fresh_ticks * tick;
}

}  // namespace vnpu::limiter
