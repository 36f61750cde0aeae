#include "core/lease/file_lock.hpp"

#include <sys/file.h>
#include <sys/sysmacros.h>

#include "core/base/files.hpp"
#include "core/base/process.hpp"
#include "core/base/text.hpp"
#include "core/base/waiting.hpp"

namespace vnpu {
namespace {

// A traced process is stopped for a moment at each system call, so one look proves nothing.
constexpr std::chrono::seconds stopped_for_good{2};
constexpr std::chrono::seconds between_looks{1};

std::string small_file(const std::string& path) {
  try {
    return read_file(path, 4 << 20).value_or("");
  } catch (const Error&) {
    return "";
  }
}

// A line of /proc/PID/cgroup is "ID:CONTROLLERS:PATH".
bool is_frozen(int pid) {
  const std::string cgroups = small_file(fmt::format("/proc/{}/cgroup", pid));
  const auto says = [](const std::string& file, std::string_view word) {
    return contains(small_file(file), word);
  };
  for (const std::string_view line : split(cgroups, "\n")) {
    const std::size_t slash = line.find('/');
    if (slash == std::string_view::npos) continue;
    const std::string_view path = line.substr(slash);
    if (contains(line, ":freezer:") &&
        says(fmt::format("/sys/fs/cgroup/freezer{}/freezer.state", path), "FROZEN"))
      return true;
    if (line.starts_with("0::") && says(fmt::format("/sys/fs/cgroup{}/cgroup.events", path), "frozen 1"))
      return true;
  }
  return false;
}

std::string name_process(const LockHolder& holder) {
  return fmt::format("process {} ({})", holder.pid, holder.command);
}

}  // namespace

// A held lock's line in /proc/locks reads "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF".
std::optional<LockHolder> find_lock_holder(const std::string& path) {
  const auto file = stat_path(path);
  if (!file) return std::nullopt;
  const std::string inode = fmt::format(":{}", file->st_ino);
  const std::string exact = fmt::format("{:02x}:{:02x}{}", major(file->st_dev), minor(file->st_dev), inode);
  const std::string locks = small_file("/proc/locks");
  int pid = 0;
  for (const std::string_view line : split(locks, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() < 6 || words[1] != "FLOCK" || !words[5].ends_with(inode)) continue;
    // On btrfs, stat and /proc/locks give different device numbers.
    if (pid == 0 || words[5] == exact) pid = static_cast<int>(parse_unsigned(words[4]).value_or(0));
  }
  if (pid == 0) return std::nullopt;
  return LockHolder{pid, std::string(trim(small_file(fmt::format("/proc/{}/comm", pid)))),
                    is_stopped(pid) || is_frozen(pid)};
}

std::optional<Refusal> stopped_lock_holder(const std::string& path, std::chrono::milliseconds watch) {
  const std::optional<LockHolder> holder = find_lock_holder(path);
  if (!holder || !holder->stopped) return std::nullopt;
  const bool went_on = wait_until(watch, [&] {
    const std::optional<LockHolder> now = find_lock_holder(path);
    return !now || now->pid != holder->pid || !now->stopped;
  });
  if (went_on) return std::nullopt;
  return Refusal{
      RefusalKind::host_fault, "cannot take the lock " + path,
      name_process(*holder) + " holds it and is stopped",
      fmt::format("let it go on with 'kill -CONT {0}' or by thawing its cgroup, or end it with 'kill -9 {0}'",
                  holder->pid)};
}

Refusal held_too_long(const std::string& path, std::chrono::seconds wait) {
  const std::optional<LockHolder> holder = find_lock_holder(path);
  return {RefusalKind::host_fault, "cannot take the lock " + path,
          fmt::format("it has been taken for {} s, now by {}", wait.count(),
                      holder ? name_process(*holder) : "a process in another PID namespace"),
          "see what that process is waiting for, and try again"};
}

bool lock_file(int fd, const std::string& path, std::chrono::seconds wait) {
  const auto try_lock = [&] {
    if (::flock(fd, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK && errno != EINTR) throw os_error("lock", path);
    return false;
  };
  if (try_lock()) return true;
  for (const auto deadline = std::chrono::steady_clock::now() + wait;
       std::chrono::steady_clock::now() < deadline;) {
    if (wait_until(between_looks, try_lock)) return true;
    if (const auto refusal = stopped_lock_holder(path, stopped_for_good)) throw Error(*refusal);
  }
  return false;
}

}  // namespace vnpu
