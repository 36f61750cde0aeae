#include "core/base/log.hpp"

#include <fcntl.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

constexpr std::size_t log_file_bytes = 4 << 20;

// spdlog would block on a FIFO, and sleeps between attempts at a file that it cannot open.
bool log_is_writable() {
  if (const auto status = stat_path(log_file))
    return S_ISREG(status->st_mode) && ::access(log_file, W_OK) == 0;
  make_directories(parent_path(log_file), 0750);
  return ::access(parent_path(log_file).c_str(), W_OK) == 0;
}

// Many processes write the log, so spdlog's rotating sink does not fit: each would rotate for itself, and
// truncate the new file. Here one process rotates under a lock, and the others append without waiting for it.
void rotate_log_if_full(std::size_t more_bytes) {
  const auto is_full = [&] {
    const auto status = stat_path(log_file);
    return status && status->st_size + more_bytes > log_file_bytes;
  };
  if (!is_full()) return;
  const UniqueFd lock(::open(parent_path(log_file).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 || !is_full()) return;
  const std::string older = replace_all(log_file, ".log", ".1.log");
  (void)::rename(older.c_str(), replace_all(log_file, ".log", ".2.log").c_str());
  (void)::rename(log_file, older.c_str());
}

spdlog::level::level_enum spdlog_level(LogLevel level) {
  if (level == LogLevel::info) return spdlog::level::info;
  return level == LogLevel::warning ? spdlog::level::warn : spdlog::level::err;
}

}  // namespace

void log(LogLevel level, std::string_view container, std::string_view message) noexcept {
  try {
    if (!log_is_writable()) return;
    const std::string name = printable(container.substr(0, 64));
    const std::string line = printable(message);
    rotate_log_if_full(name.size() + line.size());
    // The file is open for one line only, so that no descriptor reaches the real runtime.
    spdlog::sinks::basic_file_sink_st sink(log_file);
    sink.set_formatter(std::make_unique<spdlog::pattern_formatter>("%Y-%m-%dT%H:%M:%S.%eZ %l [%n] %v",
                                                                   spdlog::pattern_time_type::utc));
    sink.log(spdlog::details::log_msg(name, spdlog_level(level), line));
  } catch (...) {
    return;
  }
}

}  // namespace vnpu
