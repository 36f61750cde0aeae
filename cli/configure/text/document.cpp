#include "cli/configure/text/document.hpp"

#include "cli/configure/text/go_template.hpp"
#include "cli/configure/text/json_text.hpp"
#include "cli/configure/text/toml_parser.hpp"
#include "cli/configure/text/toml_text.hpp"

namespace vnpu::configure {
namespace {

bool is_blank(const Source& source) {
  return source.text.find_first_not_of(" \t\r\n", source.start()) == std::string_view::npos;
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
    return set_in_toml(source, setting, old,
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
  if (format == Format::toml) return parse_toml(source);
  if (format == Format::toml_template) return parse_toml({source.name, hide_template_actions(source.text)});
  Json document = parse_json(source.text, source.name);
  if (!document.is_object()) throw source.cannot_edit(source.start(), "an object is expected");
  return document;
}

std::string edit_document(Format format, const Source& source, const std::vector<Setting>& settings) {
  const Json before = parse_document(format, source);
  Json expected = before;
  std::string text =
      format == Format::toml_template ? hide_template_actions(source.text) : std::string(source.text);
  if (format == Format::json && is_blank(source)) text = fmt::format("{{}}{}", source.newline());
  for (const Setting& setting : settings) {
    text = change_text(format, {source.name, text}, lookup(expected, setting.path), setting);
    assign(expected, setting);
  }
  if (expected == before) return std::string(source.text);
  if (format == Format::toml_template) text = reveal_template_actions(std::move(text));

  const std::string result_name = fmt::format("{} as it would be after the change", source.name);
  if (without_empty_tables(parse_document(format, {result_name, text})) != without_empty_tables(expected)) {
    throw Error(fmt::format("cannot edit {}", source.name), "the change would alter other values too",
                "make the change by hand");
  }
  return text;
}

}  // namespace vnpu::configure
