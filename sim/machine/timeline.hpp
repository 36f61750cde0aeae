// The time of the chips and slices. Nothing runs: the state is worked out for whatever moment is asked about.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "sim/protocol.hpp"

namespace vnpu::sim {

// One container's use of compute.
struct Account {
  double busy_ns = 0;  // The time that its kernels would have taken alone.
  double first_busy_ns = 0;
  double last_busy_ns = 0;
  std::uint64_t kernels = 0;  // Finished ones.
  std::uint64_t streams_created = 0;
  std::uint64_t events_created = 0;
  std::uint64_t capture_violations = 0;
};

using EventTimes = std::map<std::uint32_t, std::int64_t>;
// For each signal, the number of posts that no wait has taken yet.
using Signals = std::map<std::uint32_t, std::uint64_t>;

struct Stream {
  int device = 0;
  Account* account = nullptr;
  EventTimes* events = nullptr;
  Signals* signals = nullptr;
  std::deque<Task> tasks;
  double served_ns = 0;  // Of the first task.
  std::uint64_t completed = 0;
  RecentMarks recent_marks{};
  std::uint64_t marks_passed = 0;

  // The work left before `count` tasks are complete.
  [[nodiscard]] std::int64_t work_until(std::uint64_t count) const;
};

// One chip runs one kernel at a time and never interrupts it. Streams queue for the chip, and go to the back
// after each kernel, also within a graph.
class Timeline {
 public:
  // Drops what the stream still holds.
  void remove(Stream& stream);

  // The stream cannot have completed `count` tasks sooner than this after the present.
  [[nodiscard]] std::int64_t least_time_until(const Stream& stream, std::uint64_t count) const;

  [[nodiscard]] double busy_ns() const { return busy_ns_; }
  // The recent load, from 0 to 1.
  [[nodiscard]] double load() const { return load_; }

 private:
  friend class Timelines;

  [[nodiscard]] double speed() const;
  [[nodiscard]] std::int64_t kernel_ends_at() const;
  void pass_until(std::int64_t time_ns);
  // These two return whether they have posted a signal.
  bool finish_kernel();
  bool take_up(Stream& stream);
  void complete_task(Stream& stream) const;
  void start_next_kernel();

  std::deque<Stream*> queue_;     // The first one has the chip.
  std::vector<Stream*> waiting_;  // For a signal.
  double kernel_left_ns_ = 0;
  double overlap_gain_ = 1;
  std::int64_t now_ns_ = 0;
  double busy_ns_ = 0;
  double load_ = 0;
};

// All chips advance together, since a stream on one may wait for a signal from another.
class Timelines {
 public:
  // Two copies of one job on a 910B were each published to reach 0.60 of their rate alone (XSched, OSDI
  // 2025).
  static constexpr double published_overlap_gain = 1.2;

  [[nodiscard]] Timeline& of(int device);
  // While kernels of several containers are ready, a chip works this much faster. It is 1 at first.
  void set_overlap_gain(double gain);

  // A task that arrives late starts at the present. The stream must stay in place until it is removed.
  void submit(Stream& stream, const Task& task);
  void advance(std::int64_t until_ns);

 private:
  void resume_waiting_streams();

  std::map<int, Timeline> by_device_;
  double overlap_gain_ = 1;
  std::int64_t now_ns_ = 0;
};

}  // namespace vnpu::sim
