// The only file that includes toml++.
#include "cli/configure/text/toml_parser.hpp"

// The library asserts on some malformed input, for which it also has an error.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
#include <utf8.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

constexpr int max_key_parts = 1000;

// The library limits nested values, but recurses over dotted keys of any length.
toml::table parse_table(const Source& source) {
  for (const std::string_view line : split(source.text, "\n")) {
    const std::string_view keys = line.starts_with('[') ? line : line.substr(0, line.rfind('=') + 1);
    if (!line.starts_with('#') && std::ranges::count(keys, '.') >= max_key_parts) {
      throw source.cannot_edit(line.data() - source.text.data(),
                               fmt::format("a key has more than {} parts", max_key_parts));
    }
  }
  try {
    return toml::parse(source.text);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("cannot read {}", source.name),
                fmt::format("broken TOML at line {}, column {}: {}", error.source().begin.line,
                            error.source().begin.column, error.description()),
                "correct the TOML there");
  }
}

// Turns the lines and columns that the library records for each node into statements with byte offsets.
class StatementFinder {
 public:
  explicit StatementFinder(const Source& source) : text_(source.text), line_starts_{source.start()} {
    for (std::size_t at = 0; (at = text_.find('\n', at)) != std::string_view::npos;)
      line_starts_.push_back(++at);
    line_starts_.push_back(text_.size());
  }

  void visit(const toml::node& node, const KeyPath& path, Statement::Kind kind = Statement::Kind::table) {
    const toml::source_region& place = node.source();
    const std::size_t line = place.begin.line;
    const toml::table* table = node.as_table();
    const toml::array* array = node.as_array();
    if (table != nullptr && !table->is_inline()) {
      // The parents that a header implies share its place, and the table that it names is visited last.
      if (!path.empty() && text_[offset(place.begin)] == '[')
        by_line[line] = {
            .kind = kind, .path = path, .begin = line_starts_[line - 1], .end = line_starts_[line]};
      for (const auto& [key, inner] : *table) visit(inner, below(path, {std::string(key.str())}));
    } else if (node.is_array_of_tables() && !array->front().as_table()->is_inline()) {
      for (const toml::node& item : *array) visit(item, path, Statement::Kind::table_array);
    } else {
      by_line[line] = {
          .path = path,
          .begin = line_starts_[line - 1],
          .value = offset(place.begin),
          .last_item_end = array == nullptr || array->empty() ? 0 : offset(array->back().source().end),
          .value_end = offset(place.end),
          .end = line_starts_.at(place.end.line)};
    }
  }

  std::map<std::size_t, Statement> by_line;

 private:
  [[nodiscard]] std::size_t offset(const toml::source_position& position) const {
    const char* at = text_.data() + line_starts_.at(position.line - 1);
    utf8::advance(at, static_cast<int>(position.column) - 1, text_.data() + text_.size());
    return at - text_.data();
  }

  std::string_view text_;
  std::vector<std::size_t> line_starts_;
};

}  // namespace

Json parse_toml(const Source& source) {
  std::ostringstream json;
  json << toml::json_formatter(parse_table(source), toml::format_flags::quote_infinities_and_nans |
                                                        toml::format_flags::allow_unicode_strings);
  return parse_json(json.str(), source.name);
}

std::vector<Statement> toml_statements(const Source& source) {
  StatementFinder finder(source);
  finder.visit(parse_table(source), {});
  std::vector<Statement> statements;
  std::size_t table_depth = 0;
  for (auto& [line, statement] : finder.by_line) {
    if (statement.kind != Statement::Kind::pair) table_depth = statement.path.size();
    statement.table_depth = table_depth;
    statements.push_back(std::move(statement));
  }
  return statements;
}

}  // namespace vnpu::configure
