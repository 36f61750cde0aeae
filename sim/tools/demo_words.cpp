#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "sim/tools/demo_steps.hpp"

namespace vnpu::demo {
namespace {

// A number followed by one of the units, in any letter case.
std::int64_t parse_quantity(const std::string& word, const std::map<std::string, double>& units,
                            const char* wanted) {
  char* end = nullptr;
  const double number = std::strtod(word.c_str(), &end);
  std::string unit(end);
  for (char& letter : unit) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (end == word.c_str() || !units.contains(unit)) refuse_word(word, wanted);
  const double value = number * units.at(unit);
  if (value >= 0 && value < 1e18) return static_cast<std::int64_t>(value + 0.25);
  refuse_word(word, wanted);
}

}  // namespace

void refuse_word(const std::string& word, const char* wanted) {
  std::string shown = word.substr(0, 60);
  std::ranges::replace_if(
      shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  std::fprintf(stderr, "npu-demo: cannot read '%s': expected %s; see 'npu-demo --help'\n", shown.c_str(),
               wanted);
  std::exit(2);
}

void require(cann::Status status, const std::string& step) {
  if (status == cann::ok) return;
  const std::map<cann::Status, const char*> meanings{{cann::out_of_memory, " (out of memory)"},
                                                     {cann::invalid_device, " (no such device)"},
                                                     {cann::driver_error, " (driver error)"}};
  std::printf("%s: refused with %d%s\n", step.c_str(), status,
              meanings.contains(status) ? meanings.at(status) : "");
  std::exit(1);
}

std::string take_word(Words& words) {
  if (words.empty()) return "";
  std::string word = std::move(words.front());
  words.pop_front();
  return word;
}

std::int64_t parse_count(const std::string& word, std::int64_t least) {
  const bool digits =
      !word.empty() && word.size() <= 9 && word.find_first_not_of("0123456789") == std::string::npos;
  const std::int64_t count = digits ? std::strtol(word.c_str(), nullptr, 10) : -1;
  if (count < least) refuse_word(word, least == 0 ? "a whole number" : "a whole number above 0");
  return count;
}

std::uint64_t parse_size(const std::string& word) {
  std::map<std::string, double> units{{"", 1 << 20}, {"b", 1}};
  double scale = 1;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    scale *= 1024;
    for (const char* tail : {"", "i", "b", "ib"}) units[letter + tail] = scale;
  }
  return parse_quantity(word, units, "a size such as 6Gi");
}

std::int64_t parse_nanoseconds(const std::string& word) {
  return parse_quantity(word, {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}},
                        "a time such as 20ms");
}

std::string size_text(std::uint64_t bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB"};
  std::size_t unit = bytes == 0 ? 2 : 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < std::size(units); ++unit) bytes /= 1024;
  return std::to_string(bytes) + " " + units[unit];
}

}  // namespace vnpu::demo
