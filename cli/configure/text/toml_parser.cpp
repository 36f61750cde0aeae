// The only file that includes toml++.
#include "cli/configure/text/toml_parser.hpp"

// The library asserts on some malformed input, for which it also has an error.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

constexpr int max_key_parts = 32;

// The end of the string or comment that starts at `at`, else of the one character there.
std::size_t toml_token_end(std::string_view text, std::size_t at) {
  const char mark = text[at];
  if (mark == '#') return std::min(text.find('\n', at), text.size());
  if (mark != '"' && mark != '\'') return at + 1;
  const std::string triple(3, mark);
  const std::string_view closing = text.substr(at, text.substr(at, 3) == triple ? 3 : 1);
  at += closing.size();
  while (at < text.size() && text.substr(at, closing.size()) != closing) {
    at += mark == '"' && text[at] == '\\' ? 2 : 1;
  }
  // A multi-line string may end in quotes of its own.
  return std::min(closing.size() == 3 ? text.find_first_not_of(mark, at) : at + 1, text.size());
}

// The library limits nested values, but recurses over dotted keys of any length.
void check_key_lengths(const Source& source) {
  int parts = 1;
  for (std::size_t at = 0; at < source.text.size(); at = toml_token_end(source.text, at)) {
    const char c = source.text[at];
    if (c == ',' || c == '=' || c == '\n') parts = 1;
    if (c == '.' && ++parts > max_key_parts) {
      throw source.cannot_edit(at, fmt::format("a key has more than {} parts", max_key_parts));
    }
  }
}

Json toml_scalar(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  const auto* real = node.as_floating_point();
  if (real != nullptr && std::isfinite(real->get())) return real->get();
  return real != nullptr ? "(not a finite number)" : "(a date or time)";
}

Json toml_value(const toml::node& node, const Source& source, int depth) {
  if (depth > max_json_depth) {
    throw Error(fmt::format("cannot read {}", source.name),
                fmt::format("it is nested more than {} deep", max_json_depth),
                "check that it is the right file");
  }
  if (const auto* table = node.as_table()) {
    Json object = Json::object();
    for (const auto& [key, value] : *table)
      object[std::string(key.str())] = toml_value(value, source, depth + 1);
    return object;
  }
  if (const auto* items = node.as_array()) {
    Json array = Json::array();
    for (const toml::node& item : *items) array.push_back(toml_value(item, source, depth + 1));
    return array;
  }
  return toml_scalar(node);
}

// The parser undoes a key's quoting: a header, or a key given a value, is a whole document.
KeyPath only_path(const Source& source, std::string_view line) {
  const Json document = parse_toml({source.name, line});
  KeyPath path;
  for (const Json* value = &document; value->is_object() && !value->empty(); value = &value->front()) {
    path.push_back(value->begin().key());
  }
  return path;
}

// Reads to the first line break outside brackets. A blank or comment line leaves `value_end` at 0.
Statement scan_statement(std::string_view text, std::size_t at) {
  Statement statement{.begin = at};
  bool after_equals = false;
  for (int depth = 0; at < text.size() && (text[at] != '\n' || depth > 0); at = toml_token_end(text, at)) {
    const char c = text[at];
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '#') continue;
    if (after_equals && statement.value == 0) statement.value = at;
    after_equals = after_equals || c == '=';
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    statement.last_item_end = statement.value_end;
    statement.value_end = toml_token_end(text, at);
  }
  statement.end = std::min(at + 1, text.size());
  return statement;
}

}  // namespace

Json parse_toml(const Source& source) {
  check_key_lengths(source);
  try {
    return toml_value(toml::parse(source.text), source, 0);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("cannot read {}", source.name),
                fmt::format("broken TOML at line {}, column {}: {}", error.source().begin.line,
                            error.source().begin.column, error.description()),
                "correct the TOML there");
  }
}

std::vector<Statement> toml_statements(const Source& source) {
  std::vector<Statement> statements;
  KeyPath table;
  for (std::size_t at = source.start(); at < source.text.size();) {
    Statement statement = scan_statement(source.text, at);
    at = statement.end;
    if (statement.value_end == 0) continue;
    const auto up_to = [&](std::size_t end) {
      return source.text.substr(statement.begin, end - statement.begin);
    };
    if (statement.value == 0) {
      const std::string_view header = trim(up_to(statement.value_end));
      statement.kind = header.starts_with("[[") ? Statement::Kind::table_array : Statement::Kind::table;
      statement.path = table = only_path(source, header);
    } else {
      statement.path = below(table, only_path(source, fmt::format("{}0", up_to(statement.value))));
    }
    statement.table_depth = table.size();
    statements.push_back(std::move(statement));
  }
  return statements;
}

}  // namespace vnpu::configure
