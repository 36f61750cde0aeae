#include "cli/usage/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/usage/time_argument.hpp"
#include "cli/view/table.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/engine/container_name.hpp"

namespace vnpu {
namespace {

const Use& use_in_row(const ContainerUse& container) { return container.use; }

const Use& use_in_row(const PodUse& pod) { return pod.use; }

template <class Key>
const Use& use_in_row(const std::pair<const Key, Use>& entry) {
  return entry.second;
}

// The sort keys are copied, because a million rows that are compared through pointers miss the cache.
template <class Rows, class Visitor>
void visit_largest_first(const Rows& rows, const Visitor& visit) {
  std::vector<std::pair<double, const typename Rows::value_type*>> order;
  order.reserve(rows.size());
  for (const auto& row : rows) order.emplace_back(use_in_row(row).gib_hours, &row);
  std::ranges::stable_sort(order, [](const auto& a, const auto& b) { return a.first > b.first; });
  for (const auto& [gib_hours, row] : order) visit(*row);
}

// Comparisons would branch on whether a character is a digit, which the processor cannot predict in an id.
template <auto test>
bool has_character(std::string_view text) {
  static constexpr auto passes = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = 0; c < table.size(); ++c) table.at(c) = test(static_cast<char>(c));
    return table;
  }();
  return std::ranges::any_of(text, [](unsigned char c) { return passes[c]; });
}

constexpr bool needs_json_escape(char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }

constexpr bool needs_csv_quotes(char c) { return c == ',' || c == ';' || c == '"'; }

// Six decimals resolve a few milliseconds. Whole numbers are several times quicker to print than doubles.
void append_hours(double hours, std::string& line) {
  if (hours > 1e12) {
    line += fmt::format("{:.0f}", hours);
    return;
  }
  const long long millionths = std::llround(hours * 1e6);
  const fmt::format_int whole(millionths / 1'000'000);
  // The leading 1 keeps the zeros after the point.
  const fmt::format_int fraction(1'000'000 + millionths % 1'000'000);
  line.append(whole.data(), whole.size()).append(1, '.').append(fraction.data() + 1, fraction.size() - 1);
}

std::string usage_label(const ContainerUse& container) {
  if (!container.pod.empty())
    return fmt::format("{}/{}/{}", container.namespace_name, container.pod, container.name);
  const bool only_id = container.name == container.id && is_engine_id(container.id);
  return std::string(only_id ? container.id.substr(0, 12) : container.name);
}

std::vector<Cell> usage_cells(std::string name, const Use& use) {
  return {{std::move(name)}, {fmt::format("{:.2f}", use.chip_hours)}, {fmt::format("{:.2f}", use.gib_hours)}};
}

template <class Rows, class Namer>
void print_group_table(const char* heading, const Rows& rows, const Namer& name_of_row) {
  if (rows.empty()) return;
  Table table({heading, ">CHIP-HOURS", ">GIB-HOURS"});
  visit_largest_first(rows,
                      [&](const auto& row) { table.add(usage_cells(name_of_row(row), use_in_row(row))); });
  print("\n" + table.render());
}

// The JSON is written row by row, because a tree of a million objects takes seconds and gigabytes. Each row
// is built in one string, because a string for each value takes another second.
void append_json_text(std::string_view before, std::string_view text, std::string& line) {
  line += before;
  if (text.empty()) {
    line += "null";
  } else if (has_character<needs_json_escape>(text)) {
    line += ascii_json(text, -1);
  } else {
    line.append(1, '"').append(text).append(1, '"');
  }
}

void append_json_use(const Use& use, std::string& line) {
  append_hours(use.chip_hours, line += R"("chip_hours": )");
  append_hours(use.gib_hours, line += R"(, "gib_hours": )");
}

void append_json_members(const ContainerUse& container, std::string& line) {
  append_json_text(R"("container": )", container.id, line);
  append_json_text(R"(, "name": )", container.name, line);
  if (container.pod.empty()) {
    line += R"(, "pod": null)";
  } else {
    append_json_text(R"(, "pod": {"namespace": )", container.namespace_name, line);
    append_json_text(R"(, "name": )", container.pod, line);
    append_json_text(R"(, "container": )", container.name, line);
    line += '}';
  }
  line += R"(, "pools": [)";
  std::string_view separator;
  for (const std::string_view pool : split(container.pools, " "))
    append_json_text(std::exchange(separator, ", "), pool, line);
  line += container.running ? R"(], "running": true)" : R"(], "running": false)";
}

template <class Rows, class Describer>
void print_json_list(const char* key, const Rows& rows, const Describer& append_members) {
  print(fmt::format("  \"{}\": [", key));
  std::string line;
  for (const auto& row : rows) {
    line = line.empty() ? "\n    {" : ",\n    {";
    append_members(row, line);
    append_json_use(use_in_row(row), line += ", ");
    print(line += '}');
  }
  print(rows.empty() ? "],\n" : "\n  ],\n");
}

// Names such as "007", "1e5", "3-1", "true", "dec-1" and "5pm" would become numbers, truth values, dates or
// times.
bool reads_as_value(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_numeric = [&](std::string_view part) {
    return std::ranges::all_of(part, [&](char c) {
      return is_digit(c) || std::string_view(".,-+:/%$() eE").find(c) != std::string_view::npos;
    });
  };
  if (std::ranges::none_of(text, is_digit))
    return text.size() <= 5 && (lower(text) == "true" || lower(text) == "false");
  if (is_numeric(text)) return true;
  static constexpr std::string_view months[] = {"january",   "february", "march",    "april",
                                                "may",       "june",     "july",     "august",
                                                "september", "october",  "november", "december"};
  const auto is_letter = [](char c) { return c >= 'A'; };
  const auto word_begin = std::ranges::find_if(text, is_letter);
  const auto word_end = std::find_if_not(word_begin, text.end(), is_letter);
  if (!is_numeric({text.begin(), word_begin}) || !is_numeric({word_end, text.end()})) return false;
  const std::string word = lower({word_begin, word_end});
  const auto is_month = [&](std::string_view month) { return word.size() >= 3 && month.starts_with(word); };
  return word == "am" || word == "pm" || std::ranges::any_of(months, is_month);
}

void append_csv_text(std::string_view text, std::string& line) {
  if (text.empty()) return;
  // Some spreadsheets also take the full-width forms of these signs, and skip leading spaces.
  const bool is_ascii = static_cast<unsigned char>(text.front()) < 0x80;
  const bool formula = std::string_view("=+-@ '").find(
                           is_ascii ? text.front() : to_half_width(text).front()) != std::string_view::npos;
  const std::string_view guard = formula || reads_as_value(text) ? "'" : "";
  if (!has_character<needs_csv_quotes>(text)) {
    line.append(guard).append(text);
    return;
  }
  // Where the list separator is a semicolon, a spreadsheet starts a new cell there in spite of the quotes.
  line +=
      fmt::format("\"{}{}\"", guard, replace_all(replace_all(std::string(text), "\"", "\"\""), ";", ";'"));
}

// The caller's `line` is used for every row, so that a row needs no allocation.
void print_csv_row(std::string_view scope, const ContainerUse& names, const Use& use, std::string& line) {
  line = scope;
  for (const std::string_view text :
       {names.name, names.id, names.namespace_name, names.pod, std::string_view(names.pools)})
    append_csv_text(text, line += ',');
  append_hours(use.chip_hours, line += ',');
  append_hours(use.gib_hours, line += ',');
  print(line += '\n');
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string field;
  append_csv_text(text, field);
  return field;
}

void print_usage_tables(const UsageTotals& totals) {
  const std::string span =
      fmt::format("from {} to {}",
                  totals.span.since == 0 ? "the start of the record" : local_time_text(totals.span.since),
                  local_time_text(totals.span.until));
  if (totals.containers.empty()) {
    print_line(fmt::format("No container held an NPU {}.", span));
    return;
  }
  print_line(fmt::format("Use {}: {:.2f} chip-hours and {:.2f} GiB-hours.\n", span, totals.total.chip_hours,
                         totals.total.gib_hours));
  Table table({"CONTAINER", ">CHIP-HOURS", ">GIB-HOURS", "POOL", "NOTE"});
  visit_largest_first(totals.containers, [&](const ContainerUse& container) {
    std::vector<Cell> row = usage_cells(usage_label(container), container.use);
    row.push_back({container.pools.empty() ? "-" : container.pools});
    row.push_back({container.running ? "running" : ""});
    table.add(std::move(row));
  });
  print(table.render());
  if (totals.pools.size() > totals.pools.count(""))
    print_group_table("POOL", totals.pools,
                      [](const auto& pool) { return pool.first.empty() ? "(none)" : pool.first; });
  print_group_table("POD", totals.pods,
                    [](const PodUse& pod) { return fmt::format("{}/{}", pod.namespace_name, pod.name); });
  print_group_table("NAMESPACE", totals.namespaces,
                    [](const auto& entry) { return std::string(entry.first); });
}

void print_usage_json(const UsageTotals& totals) {
  print(fmt::format("{{\n  \"since\": {},\n  \"until\": {},\n", totals.span.since, totals.span.until));
  print_json_list("containers", totals.containers, append_json_members);
  print_json_list("pools", totals.pools, [](const auto& pool, std::string& line) {
    append_json_text(R"("pool": )", pool.first, line);
  });
  print_json_list("pods", totals.pods, [](const PodUse& pod, std::string& line) {
    append_json_text(R"("namespace": )", pod.namespace_name, line);
    append_json_text(R"(, "name": )", pod.name, line);
  });
  print_json_list("namespaces", totals.namespaces, [](const auto& entry, std::string& line) {
    append_json_text(R"("namespace": )", entry.first, line);
  });
  std::string total;
  append_json_use(totals.total, total);
  print(fmt::format("  \"total\": {{{}}},\n  \"unreadable_records\": {}\n}}\n", total,
                    totals.record.damaged_lines + totals.record.newer_lines));
}

void print_usage_csv(const UsageTotals& totals) {
  print("scope,name,container_id,namespace,pod,pool,chip_hours,gib_hours\n");
  std::string line;
  for (const ContainerUse& container : totals.containers)
    print_csv_row("container", container, container.use, line);
  for (const auto& [pool, use] : totals.pools)
    print_csv_row("pool", {.name = pool, .pools = pool}, use, line);
  for (const PodUse& pod : totals.pods) {
    print_csv_row("pod", {.namespace_name = pod.namespace_name, .pod = pod.name, .name = pod.name}, pod.use,
                  line);
  }
  for (const auto& [name, use] : totals.namespaces)
    print_csv_row("namespace", {.namespace_name = name, .name = name}, use, line);
}

}  // namespace vnpu
