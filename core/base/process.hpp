#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vnpu {

// One process for all time: pids repeat, across boots, across namespaces and within one.
struct Process {
  std::string boot_id;
  std::uint64_t pid_namespace = 0;
  int pid = 0;
  std::uint64_t start_time = 0;  // Clock ticks after boot, by the host's clock and not a time namespace's.

  bool operator==(const Process&) const = default;
};

// The process that has this pid in our namespace now.
[[nodiscard]] Process identify_process(int pid);

// True only on proof. A process that we cannot see from our namespace counts as alive.
[[nodiscard]] bool has_ended(const Process& process);

// Whether a signal or a debugger has stopped the process.
[[nodiscard]] bool is_stopped(int pid);

[[nodiscard]] const std::string& current_boot_id();
[[nodiscard]] std::uint64_t seconds_since_boot();

struct ProcessStatus {
  std::uint64_t start_time = 0;
  bool ended = false;
  bool stopped = false;
};

// Reads the text of /proc/PID/stat, in which the process chooses its own name.
[[nodiscard]] std::optional<ProcessStatus> parse_process_stat(std::string_view text);

// Closes every descriptor from `first` on.
void close_descriptors_from(int first);

// Points standard input, output and error at /dev/null. On create, ours are the container's.
void silence_standard_streams();

}  // namespace vnpu
