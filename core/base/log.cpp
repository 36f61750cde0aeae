#include "core/base/log.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <unistd.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

constexpr std::size_t log_file_bytes = 4 << 20;
constexpr std::size_t old_log_files = 2;

// spdlog would block on a FIFO, and sleeps between attempts at a file that it cannot open.
bool log_is_writable() {
  if (const auto status = stat_path(log_file))
    return S_ISREG(status->st_mode) && ::access(log_file, W_OK) == 0;
  make_directories(parent_path(log_file), 0750);
  return ::access(parent_path(log_file).c_str(), W_OK) == 0;
}

spdlog::level::level_enum spdlog_level(LogLevel level) {
  if (level == LogLevel::info) return spdlog::level::info;
  return level == LogLevel::warning ? spdlog::level::warn : spdlog::level::err;
}

}  // namespace

void log(LogLevel level, std::string_view container, std::string_view message) noexcept {
  try {
    if (!log_is_writable()) return;
    // Opened for one line, so that no descriptor reaches the real runtime.
    spdlog::sinks::rotating_file_sink_st sink(log_file, log_file_bytes, old_log_files);
    sink.set_formatter(std::make_unique<spdlog::pattern_formatter>("%Y-%m-%dT%H:%M:%S.%eZ %l [%n] %v",
                                                                   spdlog::pattern_time_type::utc));
    const std::string name = printable(container.substr(0, 64));
    const std::string line = printable(message);
    sink.log(spdlog::details::log_msg(name, spdlog_level(level), line));
  } catch (...) {
    return;
  }
}

}  // namespace vnpu
