#include "cli/view/output.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "core/base/error.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

std::string_view variable_or_empty(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string_view colour_code(Tone tone) {
  switch (tone) {
    case Tone::heading:
      return "1";
    case Tone::faint:
      return "2";
    case Tone::good:
      return "32";
    case Tone::warning:
      return "33";
    case Tone::bad:
      return "1;31";
    case Tone::plain:
      break;
  }
  return "";
}

}  // namespace

bool output_is_terminal() { return ::isatty(STDOUT_FILENO) == 1 && variable_or_empty("TERM") != "dumb"; }

std::string toned(Tone tone, std::string_view text) {
  static const bool coloured = output_is_terminal() && variable_or_empty("NO_COLOR").empty();
  if (!coloured || tone == Tone::plain || text.empty()) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", colour_code(tone), text);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw os_error("write", "the output");
}

void print_line(std::string_view text) {
  print(text);
  print("\n");
}

std::string ascii_json(const Json& value, int indent) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

void print_json(const Json& value) { print_line(ascii_json(value, 2)); }

void print_warning(std::string_view text) {
  std::fflush(stdout);
  std::fprintf(stderr, "vnpuctl: %s\n", printable(text).c_str());
}

}  // namespace vnpu
