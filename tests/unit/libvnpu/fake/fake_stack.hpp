#pragma once

#include <array>
#include <atomic>
#include <cstdint>

// A driver and a runtime that live in one process and in virtual time, so that tests are exact and quick.
namespace fake {

// Logic ids 0, 1, 2 and 3 are the physical ids 2, 5, 8 and 11, on the cards 10 to 13.
inline constexpr std::uint32_t device_count = 4;
inline constexpr int first_card = 10;
inline constexpr std::uint64_t chip_bytes = std::uint64_t{64} << 30;

struct Stream {
  std::int64_t idle_at = 0;
  std::int64_t* last_event = nullptr;
  bool is_captured = false;
  bool is_being_updated = false;
  bool is_bound_to_model = false;
  bool is_placeholder = false;
};

struct State {
  std::uint64_t free_bytes = chip_bytes;
  // The next call that allocates, frees, maps or closes fails with this.
  std::atomic<int> next_failure = 0;
  int device_closes = 0;

  std::atomic<std::int64_t> now = 1'000'000'000'000;
  std::int32_t current_device = 0;
  std::int32_t first_visible_device = 0;
  std::int64_t call_time = 1000;
  // For each device: it runs one kernel at a time, in the order of their launches.
  std::array<std::int64_t, device_count> idle_at{};
  std::array<std::int64_t, device_count> busy_time{};
  int launches = 0;
  int live_events = 0;
  int records = 0;
  int records_during_capture = 0;
  bool refuses_events = false;
  bool has_captures = true;
  int failed_calls = 0;
  // As on a 310P: an event has its time only once it has been waited for.
  bool times_need_fetching = false;
  std::int64_t fetched_until = 0;
  // Runs inside the next launch that blocks.
  void (*while_blocked)() = nullptr;
};

#pragma GCC visibility push(default)
State& state();

// What the calling thread's next launch does, through whichever function it comes.
void prepare_launch(Stream* stream, std::int64_t duration);
int run_prepared_launch(bool blocks);
// The latest work of the stream, and the event after it, turn out to end this much later.
void delay_stream(Stream& stream, std::int64_t delay);
#pragma GCC visibility pop

int close_device();

}  // namespace fake
