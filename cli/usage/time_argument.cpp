#include "cli/usage/time_argument.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <map>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

std::optional<std::int64_t> start_of_day(const std::string& date) {
  std::tm day{.tm_isdst = -1};
  const char* end = ::strptime(date.c_str(), "%Y-%m-%d", &day);
  if (end == nullptr || *end != '\0') return std::nullopt;
  const int day_of_month = day.tm_mday;
  const std::time_t time = std::mktime(&day);
  // mktime() takes 30 February for a day in March.
  return time >= 0 && day.tm_mday == day_of_month ? std::optional(time) : std::nullopt;
}

std::optional<double> seconds_in(const std::string& duration) {
  static const std::map<std::string, double> units{
      {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
  const std::size_t digits = std::min(duration.find_first_not_of("0123456789."), duration.size());
  double count = 0;
  const auto [end, error] = std::from_chars(duration.data(), duration.data() + digits, count);
  const std::string_view unit = trim(std::string_view(duration).substr(digits));
  // "1M" is as likely to mean a month as a minute.
  if (error != std::errc() || end != duration.data() + digits || unit == "M" || !units.contains(lower(unit)))
    return std::nullopt;
  return count * units.at(lower(unit));
}

}  // namespace

std::int64_t parse_past_time(const std::string& text, std::int64_t now) {
  const std::string word(trim(to_half_width(text)));
  if (lower(word) == "all") return 0;
  if (const auto day = start_of_day(word)) return *day;
  if (const auto seconds = seconds_in(word))
    return now - static_cast<std::int64_t>(std::min(*seconds, static_cast<double>(now)));
  throw Error("cannot read the time " + quote(text), "it is neither a duration nor a date",
              "write it like 90m, 12h, 30d, 2w or 2026-03-01, or write 'all'", RefusalKind::bad_request);
}

std::string local_time_text(std::int64_t time) {
  const std::time_t seconds = time;
  std::tm parts{};
  std::array<char, 32> text{};
  if (::localtime_r(&seconds, &parts) == nullptr) return std::to_string(time);
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", &parts)};
}

}  // namespace vnpu
