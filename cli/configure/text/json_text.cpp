#include "cli/configure/text/json_text.hpp"

#include <algorithm>
#include <sstream>

#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

struct JsonMember {
  Json key;
  std::size_t begin = 0;
  std::size_t value = 0;
  std::size_t end = 0;
};

struct JsonObject {
  std::size_t open = 0;
  std::size_t close = 0;
  std::vector<JsonMember> members;
};

// The library reads each key and value from a stream, whose position then tells where it ends.
JsonObject json_object_at(const Source& source, std::size_t open) {
  const std::string_view text = source.text;
  if (text.at(open) != '{') throw source.cannot_edit(open, "an object is expected");
  std::istringstream stream{std::string(text)};
  const auto read = [&](std::size_t at, Json& value) {
    stream.seekg(static_cast<std::streamoff>(at)) >> value;
    return static_cast<std::size_t>(stream.tellg()) - (value.is_number() ? 1 : 0);
  };
  const auto next = [&](std::size_t at) { return text.find_first_not_of(",: \t\r\n", at); };
  JsonObject object{.open = open, .close = next(open + 1)};
  for (Json value; text.at(object.close) != '}'; object.close = next(object.members.back().end)) {
    JsonMember& found = object.members.emplace_back();
    found.begin = object.close;
    found.value = next(read(found.begin, found.key));
    found.end = read(found.value, value);
  }
  return object;
}

// Adds a member or replaces the value of `old`, in the style of the object's other members.
std::string write_member(const Source& source, const JsonObject& root, const JsonObject& object,
                         const JsonMember* old, const std::string& key, const Json& value) {
  const auto on_one_line = [&](const JsonObject& one) {
    return !one.members.empty() &&
           !contains(source.text.substr(one.open, one.members.back().begin - one.open), "\n");
  };
  const bool compact = on_one_line(root) || on_one_line(object);
  const std::string step(root.members.empty() ? "    " : source.indent_at(root.members.back().begin));
  const auto line_at = [&](std::size_t model) {
    return compact ? "" : fmt::format("{}{}", source.newline(), source.indent_at(model));
  };
  const std::string line = object.members.empty() ? line_at(object.open) + (compact ? "" : step)
                                                  : line_at(object.members.back().begin);
  const std::string text =
      compact ? dump_json(value) : replace_all(replace_all(value.dump(1, '\t'), "\t", step), "\n", line);
  if (old != nullptr) return source.spliced(old->value, old->end, text);
  const std::string added = fmt::format("{}{}: {}", line, dump_json(key), text);
  if (object.members.empty())
    return source.spliced(object.open + 1, object.close, added + line_at(object.open));
  return source.spliced(object.members.back().end, object.members.back().end, (compact ? ", " : ",") + added);
}

std::string erase_member(const Source& source, const JsonObject& object, const JsonMember* gone) {
  if (gone == nullptr) return std::string(source.text);
  if (object.members.size() == 1) return source.spliced(object.open + 1, object.close, "");
  if (gone == object.members.data()) return source.spliced(gone->begin, std::next(gone)->begin, "");
  return source.spliced(std::prev(gone)->end, gone->end, "");
}

}  // namespace

std::string set_in_json(const Source& source, const Setting& setting) {
  const JsonObject root = json_object_at(source, source.text.find_first_not_of(" \t\r\n", source.start()));
  JsonObject object = root;
  for (auto key = setting.path.begin();; ++key) {
    const JsonMember* found = nullptr;
    for (const JsonMember& candidate : object.members) {
      if (candidate.key != *key) continue;
      // Engines merge repeated keys in their own ways.
      if (found != nullptr) throw source.cannot_edit(candidate.begin, quote(*key) + " appears a second time");
      found = &candidate;
    }
    if (found == nullptr || key + 1 == setting.path.end() || source.text[found->value] == 'n') {
      if (setting.value.is_null()) return erase_member(source, object, found);
      Json nested;
      assign(nested, {{key, setting.path.end()}, setting.value});
      return write_member(source, root, object, found, *key, nested[*key]);
    }
    object = json_object_at(source, found->value);
  }
}

}  // namespace vnpu::configure
