#include "cli/configure/text/document.hpp"

#include "cli/configure/text/json_text.hpp"
#include "cli/configure/text/toml_text.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

bool is_blank(const Source& source) {
  return source.text.find_first_not_of(" \t\r\n", source.start()) == std::string_view::npos;
}

// The TOML in a file. In a Go template, actions and conditional blocks are blanked out, and a value that
// holds an action becomes a blank string. Every byte keeps its offset, so the edit is made in the template
// itself.
std::string toml_in(Format format, std::string_view text) {
  std::string toml(text);
  if (format != Format::toml_template) return toml;
  int depth = 0;
  for (const std::string_view line : split(text, "\n")) {
    const bool in_block = depth > 0;
    for (std::size_t at = line.find("{{"); at != std::string_view::npos; at = line.find("{{", at + 2)) {
      const std::string_view action = line.substr(std::min(line.find_first_not_of("{- \t", at), line.size()));
      const std::string_view word = action.substr(0, action.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
      if (word == "if" || word == "range" || word == "with" || word == "define" || word == "block") ++depth;
      if (word == "end") --depth;
    }
    const std::string_view value = trim(line.substr(std::min(line.find('='), line.size() - 1) + 1));
    if (in_block || depth > 0 || line.starts_with("{{")) {
      toml.replace(line.data() - text.data(), line.size(), line.size(), ' ');
    } else if (contains(value, "{{") && !line.starts_with('#')) {
      toml.replace(value.data() - text.data(), value.size(), fmt::format("'{:{}}'", "", value.size() - 2));
    }
  }
  return toml;
}

// TOML tables appear and vanish with their keys, so empty ones do not count in a comparison.
Json without_empty_tables(const Json& value) {
  if (!value.is_object()) return value;
  Json kept;
  for (auto item = value.begin(); item != value.end(); ++item) {
    Json inner = without_empty_tables(*item);
    if (!inner.is_null()) kept[item.key()] = std::move(inner);
  }
  return kept;
}

// Changes only the keys that differ, so that the rest of a table keeps its spelling and comments.
std::string change_text(Format format, const Source& source, const Json& old, const Setting& setting) {
  std::string text(source.text);
  if (old == setting.value) return text;
  if (!setting.value.is_object() || (format == Format::json && !old.is_object())) {
    if (format == Format::json) return set_in_json(source, setting);
    // In a template, what follows a table may be the hidden rest of it.
    return set_in_toml(source, toml_statements({source.name, toml_in(format, text)}), setting, old,
                       format == Format::toml ? NewTables::beside_relatives : NewTables::at_end);
  }
  Json keys = old.is_object() ? old : Json::object();
  keys.update(setting.value);
  for (const bool tables : {false, true}) {
    for (auto item = keys.begin(); item != keys.end(); ++item) {
      if (item->is_object() != tables) continue;
      const Setting inner{below(setting.path, {item.key()}), member(setting.value, item.key())};
      text = change_text(format, {source.name, text}, member(old, item.key()), inner);
    }
  }
  return text;
}

}  // namespace

Json parse_document(Format format, const Source& source) {
  if (is_blank(source)) return Json::object();
  if (format != Format::json) return parse_toml({source.name, toml_in(format, source.text)});
  Json document = parse_json(source.text, source.name);
  if (!document.is_object()) throw source.cannot_edit(source.start(), "an object is expected");
  return document;
}

std::string edit_document(Format format, const Source& source, const std::vector<Setting>& settings) {
  const Json before = parse_document(format, source);
  Json expected = before;
  std::string text(source.text);
  if (format == Format::json && is_blank(source)) text = fmt::format("{{}}{}", source.newline());
  for (const Setting& setting : settings) {
    text = change_text(format, {source.name, text}, lookup(expected, setting.path), setting);
    assign(expected, setting);
  }
  if (expected == before) return std::string(source.text);

  const std::string result_name = fmt::format("{} as it would be after the change", source.name);
  if (without_empty_tables(parse_document(format, {result_name, text})) != without_empty_tables(expected)) {
    throw Error(fmt::format("cannot edit {}", source.name), "the change would alter other values too",
                "make the change by hand");
  }
  return text;
}

}  // namespace vnpu::configure
