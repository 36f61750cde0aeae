#include "runtime-shim/report.hpp"

#include <fcntl.h>

#include <array>
#include <ctime>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/log.hpp"
#include "core/base/unique_fd.hpp"
#include "core/start/refused_starts.hpp"

namespace vnpu {
namespace {

std::string rfc3339_now() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &utc))};
}

// In runc's own formats. containerd shows only the level "error".
void append_to_engine_log(const CommandLine& line, const std::string& message) {
  // crun also takes "file:PATH", "journald:ID" and "syslog:ID".
  if (line.log.empty() || line.log == "/dev/stderr" || line.log.starts_with("journald:") ||
      line.log.starts_with("syslog:"))
    return;
  const std::string path = line.log.starts_with("file:") ? line.log.substr(5) : line.log;
  const UniqueFd file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0644));
  const std::string entry =
      line.log_format == "json"
          ? dump_json({{"level", "error"}, {"msg", message}, {"time", rfc3339_now()}})
          : fmt::format(R"(time="{}" level=error msg={})", rfc3339_now(), dump_json(message));
  write_all(file.get(), entry + "\n", path);
}

template <class Output>
void attempt(const Output& output) noexcept {
  try {
    output();
  } catch (...) {
    return;
  }
}

}  // namespace

void report_failure(const CommandLine& line, const std::exception& error) noexcept {
  attempt([&] { append_to_engine_log(line, "vnpu-runtime: " + error_line(error)); });
  attempt([&] { log(LogLevel::error, line.container, error_line(error)); });
  attempt([&] { write_all(STDERR_FILENO, fmt::format("vnpu-runtime: {}\n", error_line(error)), "stderr"); });
  if (line.makes_container()) record_refused_start(line.container, line.bundle, error);
}

}  // namespace vnpu
