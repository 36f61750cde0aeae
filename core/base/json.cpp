#include "core/base/json.hpp"

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

// The index of the last character of the string or comment that starts at `at`, or `at` if none does.
std::size_t skip_literal(std::string_view text, std::size_t at) {
  if (text[at] == '"') {
    // A quote ends the string unless an odd number of backslashes stands before it.
    do {
      at = text.find('"', at + 1);
    } while (at != std::string_view::npos && (at - text.find_last_not_of('\\', at - 1)) % 2 == 0);
    return std::min(at, text.size());
  }
  if (text.substr(at, 2) == "//") return std::min(text.find_first_of("\r\n", at), text.size());
  if (text.substr(at, 2) == "/*") return std::min(text.find("*/", at + 2), text.size()) + 1;
  return at;
}

// Measured before parsing: a tree costs far more memory than its text, and writing one recurses.
void check_json_size(std::string_view text, std::string_view name) {
  int depth = 0;
  int values = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '/') at = skip_literal(text, at);
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c == ',' || c == '[' || c == '{') ++values;
    if (depth > max_json_depth || values > max_json_values) {
      throw Error(fmt::format("cannot read {}", name),
                  depth > max_json_depth ? fmt::format("it is nested more than {} deep", max_json_depth)
                                         : fmt::format("it holds more than {} values", max_json_values),
                  "check that it is the right file, and make it smaller");
    }
  }
}

// The library's message without its error number and without the text last read, which has no bound.
std::string parse_error_cause(std::string_view message) {
  message.remove_prefix(message.find(']') + 1);
  message = trim(message.substr(0, std::min<std::size_t>(message.find("; last read"), 200)));
  return replace_all(std::string(message), "parse error", "broken JSON");
}

}  // namespace

Json parse_json(std::string_view text, std::string_view name, Comments comments) {
  // The library would take a NUL byte for the end of the text, and ignore the rest.
  require_plain_text(text, name);
  check_json_size(text, name);
  try {
    return Json::parse(text.data(), text.data() + text.size(), nullptr, true, comments == Comments::allowed);
  } catch (const Json::exception& error) {
    throw Error(fmt::format("cannot read {}", name), parse_error_cause(error.what()),
                "correct the JSON there");
  }
}

std::string_view find_inner_object(std::string_view text, std::string_view outer, std::string_view inner) {
  int depth = 0;
  std::array<std::string_view, 3> last_string;  // At each depth. Before an opening brace, that is its key.
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      const std::size_t first = at + 1;
      at = skip_literal(text, at);
      if (depth == 1 || depth == 2) last_string[depth] = text.substr(first, at - first);
    } else if (c == '{' || c == '[') {
      if (depth == 1) last_string[2] = {};
      if (c == '{' && depth == 2 && last_string[1] == outer && last_string[2] == inner) start = at;
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 2 && start != 0) {
      return text.substr(start, at + 1 - start);
    }
  }
  return {};
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& object, const std::string& key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

std::string text_member(const Json& object, const std::string& key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace vnpu
