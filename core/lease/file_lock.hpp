#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/base/error.hpp"

// Exclusive locks on files. The kernel releases one however its holder ends, but not while it is stopped.
namespace vnpu {

struct LockHolder {
  int pid = 0;
  std::string command;
  bool stopped = false;  // By a signal, a debugger or a frozen cgroup.
};

// Returns false if the lock stays taken for the whole wait. Throws within seconds if its holder is stopped.
[[nodiscard]] bool lock_file(int fd, const std::string& path, std::chrono::seconds wait);

// Nothing if the lock is free, or if its holder cannot be seen from our PID namespace.
[[nodiscard]] std::optional<LockHolder> find_lock_holder(const std::string& path);

// The refusal for a lock whose holder stays stopped for `watch`, if there is such a holder.
[[nodiscard]] std::optional<Refusal> stopped_lock_holder(const std::string& path,
                                                         std::chrono::milliseconds watch);

// The refusal for a lock that was waited for in vain.
[[nodiscard]] Refusal held_too_long(const std::string& path, std::chrono::seconds wait);

}  // namespace vnpu
