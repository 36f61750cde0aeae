#pragma once

#include <cstdint>
#include <string>

namespace vnpu {

// Reads a time as the options of 'vnpuctl usage' take it: "30d" for so long before `now`, a date for the
// start of that day in local time, or "all" for the beginning of time. It returns Unix time.
[[nodiscard]] std::int64_t parse_past_time(const std::string& text, std::int64_t now);

// "2026-03-01 14:05", in local time.
[[nodiscard]] std::string local_time_text(std::int64_t time);

}  // namespace vnpu
