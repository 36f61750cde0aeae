// A process's streams, events and graphs. A handle is an id, and no id is used twice.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/cann/runtime.hpp"
#include "sim/driver/process_state.hpp"
#include "sim/protocol.hpp"

namespace vnpu::cann {

// A task before it is queued.
struct Work {
  sim::Task::Kind kind = sim::Task::Kind::kernels;
  std::uint32_t id = 0;
  std::int64_t nanoseconds = 0;
  std::uint32_t kernels = 0;
};
using Graph = std::vector<Work>;

// The moment when a stream has finished its first `count` tasks.
struct Milestone {
  std::uint32_t stream = 0;
  std::uint64_t count = 0;
  std::uint32_t event = 0;
};

struct StreamState {
  std::uint32_t id = 0;
  std::uint32_t device = 0;
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;  // As last heard from the driver.
  std::int64_t heard_at_ns = 0;
  CaptureStatus capture = CaptureStatus::none;
  Graph captured;
  bool is_in_task_group = false;
  bool is_being_updated = false;
};

struct EventState {
  std::uint32_t device = 0;
  bool timed = false;
  bool is_new_kind = false;  // From rtEventCreateExWithFlag.
  Milestone mark;            // Its latest record; stream 0 if there is none.
  std::int64_t time_ns = 0;  // 0 until it is known to be reached.
  std::int64_t recorded_at_ns = 0;
  std::int64_t not_before_ns = 0;
  bool is_external = false;
};

struct Queues {
  std::map<std::uint32_t, StreamState> streams;
  std::map<std::uint32_t, std::uint32_t> default_streams;  // By logic id.
  std::map<std::uint32_t, EventState> events;
  std::map<std::uint32_t, Graph> graphs;
  std::set<std::uint32_t> task_groups;
  std::set<std::uint32_t> notifies;
  sim::TaskRing* ring = nullptr;
  std::uint32_t last_id = 0;

  void after_fork() { *this = {.last_id = last_id}; }
  [[nodiscard]] Status add_stream(std::uint32_t device, bool asked_for, std::uint32_t& id);
  // Null stands for the default stream of the thread's device, which is made at first use.
  [[nodiscard]] Status find_stream(Stream handle, StreamState*& stream);
  [[nodiscard]] Status push(StreamState& stream, Work work);
};
using LockedQueues = sim::Locked<Queues>;

inline std::uint32_t id_of(void* handle) {
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(handle));
}
inline void* handle_of(std::uintptr_t id) { return reinterpret_cast<void*>(id); }

// Queues the work, or adds it to the stream's capture. It waits while the stream is full.
[[nodiscard]] Status submit(Stream stream, Work work);

// These ask the driver and need the lock to be free. `reached` is false only if `wait` is.
[[nodiscard]] Status check_milestone(const Milestone& milestone, bool wait, bool& reached);

// What a capturing stream does not allow spoils the capture, and the driver counts it.
[[nodiscard]] Status refuse_during_capture(StreamState& stream);
// A stream that updates a graph takes only kernels. The driver counts other tasks with the above.
[[nodiscard]] Status refuse_during_update();

}  // namespace vnpu::cann
