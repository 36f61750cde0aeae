#include "cli/configure/text/setting.hpp"

#include <algorithm>

namespace vnpu::configure {

const Json& lookup(const Json& document, const KeyPath& path) {
  const Json* value = &document;
  for (const std::string& key : path) value = &member(*value, key);
  return *value;
}

std::string lookup_text(const Json& document, const KeyPath& path) {
  const Json& value = lookup(document, path);
  return value.is_string() ? value.get<std::string>() : "";
}

void assign(Json& document, const Setting& setting) {
  if (setting.value.is_null() && lookup(document, setting.path).is_null()) return;
  Json* table = &document;
  for (const std::string& key : parent_of(setting.path)) {
    table = &(*table)[key];
    if (!table->is_object()) *table = Json::object();
  }
  if (setting.value.is_null()) {
    table->erase(setting.path.back());
  } else {
    (*table)[setting.path.back()] = setting.value;
  }
}

KeyPath below(KeyPath path, const KeyPath& more) {
  path.insert(path.end(), more.begin(), more.end());
  return path;
}

KeyPath parent_of(KeyPath path) {
  path.pop_back();
  return path;
}

std::size_t common_length(const KeyPath& one, const KeyPath& other) {
  return std::ranges::mismatch(one, other).in1 - one.begin();
}

bool starts_with(const KeyPath& path, const KeyPath& prefix) {
  return common_length(path, prefix) == prefix.size();
}

std::string_view Source::newline() const {
  return text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
}

std::size_t Source::start() const { return text.starts_with("\xef\xbb\xbf") ? 3 : 0; }

std::string_view Source::indent_at(std::size_t offset) const {
  const std::string_view line = text.substr(text.substr(0, offset).rfind('\n') + 1);
  return line.substr(0, line.find_first_not_of(" \t"));
}

std::string Source::spliced(std::size_t begin, std::size_t end, std::string_view replacement) const {
  return std::string(text).replace(begin, end - begin, replacement);
}

Error Source::cannot_edit(std::size_t offset, std::string_view why) const {
  const std::string_view before = text.substr(0, offset);
  return {fmt::format("cannot edit {}", name),
          fmt::format("at line {}, column {}, {}", std::ranges::count(before, '\n') + 1,
                      before.size() - (before.rfind('\n') + 1) + 1, why),
          "make the change by hand"};
}

}  // namespace vnpu::configure
