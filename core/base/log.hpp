#pragma once

#include <string_view>

namespace vnpu {

inline constexpr const char* log_file = "/var/log/vnpu-runtime/runtime.log";

enum class LogLevel { info, warning, error };

// Appends one escaped line to the log. A log that cannot be written is no reason to fail, so this never does.
void log(LogLevel level, std::string_view container, std::string_view message) noexcept;

}  // namespace vnpu
