#include "cli/configure/text/toml_text.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

using Statements = std::vector<Statement>;

bool is_header(const Statement& statement) { return statement.kind != Statement::Kind::pair; }

template <typename Test>
const Statement* last_where(const Statements& statements, Test test) {
  const auto found = std::find_if(statements.rbegin(), statements.rend(), test);
  return found == statements.rend() ? nullptr : &*found;
}

// JSON's strings are TOML's too, except that TOML wants DEL escaped.
std::string toml_string(const std::string& text) { return replace_all(dump_json(text), "\x7f", "\\u007f"); }

std::string toml_key(const KeyPath& path, std::size_t from = 0) {
  constexpr std::string_view bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  std::vector<std::string> parts;
  for (; from < path.size(); ++from) {
    const std::string& key = path[from];
    parts.push_back(!key.empty() && key.find_first_not_of(bare) == std::string::npos ? key
                                                                                     : toml_string(key));
  }
  return join(parts, ".");
}

std::string toml_literal(const Json& value) {
  if (value.is_string()) return toml_string(value.get<std::string>());
  if (!value.is_structured()) return dump_json(value);
  std::vector<std::string> items;
  for (auto item = value.begin(); item != value.end(); ++item) {
    items.push_back((value.is_object() ? toml_key({item.key()}) + " = " : "") + toml_literal(*item));
  }
  return value.is_object() ? fmt::format("{{{}}}", join(items)) : fmt::format("[{}]", join(items));
}

// Adds whole lines, each ended by '\n', at the start of a line or at the end of the file.
std::string insert_lines(const Source& source, std::size_t at, const std::string& lines) {
  const bool line_is_open = at > source.start() && source.text[at - 1] != '\n';
  return source.spliced(at, at, replace_all((line_is_open ? "\n" : "") + lines, "\n", source.newline()));
}

void check_reachable(const Source& source, const Statements& statements, const KeyPath& path) {
  for (const Statement& statement : statements) {
    if (statement.kind == Statement::Kind::table || statement.path.size() >= path.size()) continue;
    if (!starts_with(path, statement.path)) continue;
    const std::string name = quote(statement.path.back());
    if (is_header(statement)) throw source.cannot_edit(statement.begin, name + " is an array of tables");
    const bool is_inline = source.text[statement.value] == '{';
    throw source.cannot_edit(
        statement.value,
        name + (is_inline ? " is an inline table, which must first be written out under a header"
                          : " is not a table"));
  }
}

std::string erase_statements(const Source& source, const Statements& statements, const KeyPath& path) {
  const std::string blank_line = fmt::format("\n{}", source.newline());
  std::string kept;
  std::size_t from = 0;
  for (const Statement& statement : statements) {
    if (!starts_with(statement.path, path)) continue;
    kept += source.text.substr(from, statement.begin - from);
    if (is_header(statement) && kept.ends_with(blank_line))
      kept.resize(kept.size() - source.newline().size());
    from = statement.end;
  }
  return kept.append(source.text.substr(from));
}

std::string replace_value(const Source& source, const Statement& pair, const Json& old, const Json& value) {
  const bool grows = old.is_array() && value.is_array() && !old.empty() && old.size() < value.size() &&
                     std::equal(old.begin(), old.end(), value.begin());
  if (!grows) return source.spliced(pair.value, pair.value_end, toml_literal(value));
  std::string added;
  for (std::size_t index = old.size(); index < value.size(); ++index)
    added += ", " + toml_literal(value[index]);
  return source.spliced(pair.last_item_end, pair.last_item_end, added);
}

// The last statement after which a key of `table` can be written: its header, or a key that defines it.
const Statement* end_of_table(const Statements& statements, const KeyPath& table) {
  return last_where(statements, [&](const Statement& statement) {
    return statement.table_depth <= table.size() && starts_with(statement.path, table);
  });
}

// After the last section of the tables that have most in common with `table`.
std::size_t place_for_table(const Source& source, const Statements& statements, const KeyPath& table) {
  const auto kinship = [&](const Statement& statement) {
    return std::min(common_length(statement.path, table), statement.table_depth);
  };
  std::size_t closest = 1;
  for (const Statement& statement : statements) closest = std::max(closest, kinship(statement));
  const Statement* last =
      last_where(statements, [&](const Statement& other) { return kinship(other) == closest; });
  if (last == nullptr || last == &statements.back()) return source.text.size();
  // Comments stay in their table, where a key that is commented out belongs. Only prose that follows a blank
  // line and touches the next header stays with that header.
  const std::string_view before = source.text.substr(0, std::next(last)->begin);
  const std::size_t blank_line = before.rfind(fmt::format("\n{}", source.newline())) + 1;
  return blank_line >= last->end && !contains(before.substr(blank_line), "=") ? blank_line : before.size();
}

std::string table_indent(const Source& source, const Statements& statements, const KeyPath& table) {
  for (std::size_t depth = table.size(); depth > 0; --depth) {
    const Statement* model = last_where(
        statements, [&](const Statement& other) { return is_header(other) && other.path.size() == depth; });
    if (model == nullptr) continue;
    const std::string indent(source.indent_at(model->begin));
    return indent.empty() || depth == table.size() ? indent : indent + "  ";
  }
  return "";
}

std::string add_table(const Source& source, const Statements& statements, const Setting& setting,
                      NewTables placement) {
  const KeyPath table = parent_of(setting.path);
  const std::size_t at =
      placement == NewTables::at_end ? source.text.size() : place_for_table(source, statements, table);
  const std::string indent = table_indent(source, statements, table);
  return insert_lines(
      source, at,
      fmt::format("{}{}[{}]\n{}  {} = {}\n", at > source.start() ? "\n" : "", indent, toml_key(table), indent,
                  toml_key({setting.path.back()}), toml_literal(setting.value)));
}

}  // namespace

std::string set_in_toml(const Source& source, const Statements& statements, const Setting& setting,
                        const Json& old, NewTables placement) {
  check_reachable(source, statements, setting.path);
  if (setting.value.is_null()) return erase_statements(source, statements, setting.path);

  if (const Statement* same = last_where(
          statements, [&](const Statement& other) { return starts_with(other.path, setting.path); })) {
    if (!is_header(*same) && same->path == setting.path)
      return replace_value(source, *same, old, setting.value);
    throw source.cannot_edit(same->begin, quote(setting.path.back()) + " is a table");
  }
  const KeyPath table = parent_of(setting.path);
  const Statement* previous = end_of_table(statements, table);
  if (previous == nullptr && !table.empty()) return add_table(source, statements, setting, placement);
  const std::string line = fmt::format(
      "{} = {}\n", toml_key(setting.path, previous ? previous->table_depth : 0), toml_literal(setting.value));
  if (previous == nullptr) return insert_lines(source, source.start(), line);
  return insert_lines(
      source, previous->end,
      fmt::format("{}{}{}", source.indent_at(previous->begin), is_header(*previous) ? "  " : "", line));
}

}  // namespace vnpu::configure
