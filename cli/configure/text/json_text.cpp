#include "cli/configure/text/json_text.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

struct JsonMember {
  std::string key;
  std::size_t begin = 0;
  std::size_t value = 0;
  std::size_t end = 0;
};

struct JsonObject {
  std::size_t open = 0;
  std::size_t close = 0;
  std::vector<JsonMember> members;
};

// The text has been through the parser, so finding the end of a value takes only strings and brackets.
std::size_t json_value_end(std::string_view text, std::size_t at) {
  if (!contains("\"[{", text.substr(at, 1))) return text.find_first_of(",]} \t\r\n", at);
  int depth = 0;
  do {
    const char c = text.at(at++);
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c != '"') continue;
    while (text.at(at) != '"') at += text[at] == '\\' ? 2 : 1;
    ++at;
  } while (depth > 0);
  return at;
}

JsonObject json_object_at(const Source& source, std::size_t open) {
  const std::string_view text = source.text;
  if (text.at(open) != '{') throw source.cannot_edit(open, "an object is expected");
  const auto next = [&](std::size_t at) { return text.find_first_not_of(",: \t\r\n", at); };
  JsonObject object{.open = open, .close = next(open + 1)};
  while (text.at(object.close) != '}') {
    const std::size_t begin = object.close;
    const std::size_t key_end = json_value_end(text, begin);
    const std::size_t value = next(key_end);
    const Json key = parse_json(text.substr(begin, key_end - begin), source.name);
    object.members.push_back({key.get<std::string>(), begin, value, json_value_end(text, value)});
    object.close = next(object.members.back().end);
  }
  return object;
}

const JsonMember* only_member(const Source& source, const JsonObject& object, const std::string& key) {
  const JsonMember* found = nullptr;
  for (const JsonMember& candidate : object.members) {
    if (candidate.key != key) continue;
    // Engines merge repeated keys in their own ways.
    if (found != nullptr) throw source.cannot_edit(candidate.begin, quote(key) + " appears a second time");
    found = &candidate;
  }
  return found;
}

bool on_one_line(const Source& source, const JsonObject& object) {
  return !object.members.empty() &&
         !contains(source.text.substr(object.open, object.members.back().begin - object.open), "\n");
}

// How new members of one object are written.
struct JsonStyle {
  std::string line_start;  // A line break and the indent; empty for an object on one line.
  std::string step;

  [[nodiscard]] std::string render(const Json& value) const {
    if (line_start.empty()) return dump_json(value);
    const std::string stepped = replace_all(value.dump(1, '\t'), "\t", step);
    return replace_all(stepped, "\n", line_start);
  }
};

JsonStyle json_style(const Source& source, const JsonObject& root, const JsonObject& object) {
  if (on_one_line(source, root) || on_one_line(source, object)) return {};
  const std::string step(root.members.empty() ? "    " : source.indent_at(root.members.back().begin));
  const std::string indent = object.members.empty()
                                 ? std::string(source.indent_at(object.open)) + step
                                 : std::string(source.indent_at(object.members.back().begin));
  return {std::string(source.newline()) + indent, step};
}

std::string add_member(const Source& source, const JsonObject& object, const JsonStyle& style,
                       const std::string& key, const Json& value) {
  const std::string text = fmt::format("{}{}: {}", style.line_start, dump_json(key), style.render(value));
  if (!object.members.empty()) {
    const std::size_t end = object.members.back().end;
    return source.spliced(end, end, (style.line_start.empty() ? ", " : ",") + text);
  }
  if (style.line_start.empty()) return source.spliced(object.open + 1, object.close, text);
  return source.spliced(object.open + 1, object.close,
                        fmt::format("{}{}{}", text, source.newline(), source.indent_at(object.open)));
}

std::string erase_member(const Source& source, const JsonObject& object, const JsonMember& gone) {
  if (object.members.size() == 1) return source.spliced(object.open + 1, object.close, "");
  const std::size_t index = &gone - object.members.data();
  if (index == 0) return source.spliced(gone.begin, object.members[1].begin, "");
  return source.spliced(object.members[index - 1].end, gone.end, "");
}

// The value of the key at `depth` when nothing below that key exists yet.
Json nested_value(const Setting& setting, std::size_t depth) {
  Json value = setting.value;
  for (std::size_t inner = setting.path.size() - 1; inner > depth; --inner) {
    value = Json::object({{setting.path[inner], value}});
  }
  return value;
}

}  // namespace

std::string set_in_json(const Source& source, const Setting& setting) {
  const JsonObject root = json_object_at(source, source.text.find_first_not_of(" \t\r\n", source.start()));
  JsonObject object = root;
  for (std::size_t depth = 0;; ++depth) {
    const JsonMember* found = only_member(source, object, setting.path[depth]);
    if (found != nullptr && depth + 1 < setting.path.size() && source.text[found->value] != 'n') {
      object = json_object_at(source, found->value);
      continue;
    }
    if (setting.value.is_null()) {
      return found == nullptr ? std::string(source.text) : erase_member(source, object, *found);
    }
    const JsonStyle style = json_style(source, root, object);
    const Json value = nested_value(setting, depth);
    if (found == nullptr) return add_member(source, object, style, setting.path[depth], value);
    return source.spliced(found->value, found->end, style.render(value));
  }
}

}  // namespace vnpu::configure
