// These are the messages between the stand-in libraries and the simulator's daemon. The daemon plays the
// kernel driver. Every driver function is one request, named after the function, and one reply.
#pragma once

#include <time.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace vnpu::sim {

// The socket lies beside libascend_hal.so, so it enters a container with the driver's libraries.
inline constexpr const char* socket_name = "vnpu-sim.sock";

// This major number is reserved for local use, so no driver is behind it. Opening such a device node gives
// ENXIO if the access was allowed, and EPERM if not.
inline constexpr unsigned node_major = 60;
inline constexpr unsigned node_id_limit = 1124;

inline constexpr std::size_t payload_capacity = 1280;

struct Payload {
  std::uint32_t size = 0;
  std::array<char, payload_capacity> bytes{};

  void set_bytes(const void* data, std::size_t count) {
    size = static_cast<std::uint32_t>(std::min(count, bytes.size()));
    if (data != nullptr) std::memcpy(bytes.data(), data, size);
  }
  template <typename T>
  void set(const T& value) {
    static_assert(sizeof(T) <= payload_capacity);
    set_bytes(&value, sizeof value);
  }
  template <typename T>
  [[nodiscard]] T as() const {
    static_assert(sizeof(T) <= payload_capacity);
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
};

struct Request {
  std::array<char, 56> function{};
  std::array<std::int64_t, 5> args{};
  bool dcmi_initialised = false;
  Payload payload;

  Request() = default;
  explicit Request(std::string_view name, const std::array<std::int64_t, 5>& values = {}) : args(values) {
    name.copy(function.data(), function.size() - 1);
  }
  [[nodiscard]] std::string_view name() const {
    return {function.data(), ::strnlen(function.data(), function.size())};
  }
};

struct Reply {
  std::int32_t code = 0;
  bool crash = false;          // The caller is to die as if the library had a bug.
  std::int32_t logic_id = -1;  // This is the device that the call addressed, if it addressed one.
  Payload payload;
};

// This is the payload of "driver_open", a process's first request. It tells what the process could open under
// /dev.
struct OpenedNodes {
  bool manager = false;
  bool svm = false;
  bool hdc = false;
  bool chip_refused = false;
  std::uint16_t count = 0;
  std::array<std::uint16_t, 256> minors{};
};

struct CardAndChip {
  std::int32_t card;
  std::int32_t chip;
};

struct ChipsInCard {
  std::int32_t count;
  std::int32_t mcu;
  std::int32_t cpu;
};

// One entry of a stream.
struct Task {
  enum class Kind : std::uint32_t {
    kernels,  // Of equal length.
    mark,     // Stamps an event with the time.
    post,     // Lets one wait for the same signal pass.
    wait,
  };

  std::int64_t submitted_ns;
  std::int64_t duration_ns;  // Of all its kernels.
  std::uint32_t stream;
  Kind kind;
  std::uint32_t id;  // Of the event or the signal.
  std::uint32_t kernels;
};

// Memory shared by one process and the daemon, so that a launch needs no system call. The daemon reads it
// only when someone asks a question, and then works out what has happened since from the tasks' times.
struct TaskRing {
  static constexpr std::uint64_t capacity = 4096;
  std::atomic<std::uint64_t> written;
  std::atomic<std::uint64_t> read;
  std::array<Task, capacity> tasks;
};

// An event that a stream passed as its task number `count`.
struct PassedMark {
  std::uint64_t count;
  std::int64_t time_ns;
  std::uint32_t event;
};
using RecentMarks = std::array<PassedMark, 32>;

// The answer to "stream_progress".
struct Progress {
  std::uint64_t completed;   // Tasks of the stream.
  std::int64_t earliest_ns;  // The earliest time at which the task asked about can be done.
  std::int64_t event_ns;     // When the stream passed the event asked about.
  // CANN reads a passed event in host memory, so the simulator too should need no further request for one.
  RecentMarks recent_marks;
};

inline std::int64_t monotonic_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace vnpu::sim
