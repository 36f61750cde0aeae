// The time of one chip or slice. Nothing runs: the state is worked out for whatever moment is asked about.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "sim/protocol.hpp"

namespace vnpu::sim {

// One container's use of compute.
struct Account {
  double busy_ns = 0;
  double first_busy_ns = 0;
  double last_busy_ns = 0;
  std::uint64_t kernels = 0;  // Finished ones.
  std::uint64_t streams_created = 0;
  std::uint64_t events_created = 0;
  std::uint64_t capture_violations = 0;
};

using EventTimes = std::map<std::uint32_t, std::int64_t>;

struct Stream {
  int device = 0;
  Account* account = nullptr;
  EventTimes* events = nullptr;
  std::deque<Task> tasks;
  double served_ns = 0;  // Of the first task.
  std::uint64_t completed = 0;

  // The work left before `count` tasks are complete.
  [[nodiscard]] std::int64_t work_until(std::uint64_t count) const;
};

// Busy containers get equal parts of the time, and each part is split equally among that container's streams.
class Timeline {
 public:
  // A task that arrives late starts at the present. The stream must stay in place until it is removed.
  void submit(Stream& stream, const Task& task);
  void advance(std::int64_t until_ns);
  // Drops what the stream still holds.
  void remove(Stream& stream);

  [[nodiscard]] double busy_ns() const { return busy_ns_; }
  // The recent load, from 0 to 1.
  [[nodiscard]] double load() const { return load_; }

 private:
  struct Runner {
    Stream* stream;
    double slowdown;
  };

  void pass(double span_ns);
  void retire_finished();
  void share_out();

  std::vector<Runner> runners_;
  double now_ns_ = 0;
  double busy_ns_ = 0;
  double load_ = 0;
};

}  // namespace vnpu::sim
