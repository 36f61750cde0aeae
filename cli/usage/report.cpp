#include "cli/usage/report.hpp"

#include <fmt/compile.h>

#include <algorithm>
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

// Six decimals resolve a few milliseconds. Whole numbers are several times quicker to print than doubles.
std::string hours_text(double hours) {
  if (hours > 1e12) return fmt::format("{:.0f}", hours);
  const long long millionths = std::llround(hours * 1e6);
  return fmt::format(FMT_COMPILE("{}.{:06}"), millionths / 1'000'000, millionths % 1'000'000);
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

// The JSON is written row by row, because a tree of a million objects takes seconds and gigabytes.
std::string json_text(std::string_view text) {
  if (text.empty()) return "null";
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(text, is_plain) ? fmt::format(FMT_COMPILE("\"{}\""), text)
                                             : ascii_json(text, -1);
}

std::string json_use(const Use& use) {
  return fmt::format(FMT_COMPILE(R"("chip_hours": {}, "gib_hours": {})"), hours_text(use.chip_hours),
                     hours_text(use.gib_hours));
}

std::string json_members(const ContainerUse& container) {
  std::string pod = "null";
  if (!container.pod.empty()) {
    pod =
        fmt::format(R"({{"namespace": {}, "name": {}, "container": {}}})",
                    json_text(container.namespace_name), json_text(container.pod), json_text(container.name));
  }
  std::string pools;
  for (const std::string_view pool : split(container.pools, " "))
    pools += (pools.empty() ? "" : ", ") + json_text(pool);
  return fmt::format(FMT_COMPILE(R"("container": {}, "name": {}, "pod": {}, "pools": [{}], "running": {})"),
                     json_text(container.id), json_text(container.name), pod, pools, container.running);
}

template <class Rows, class Describer>
void print_json_list(const char* key, const Rows& rows, const Describer& members_of) {
  print(fmt::format("  \"{}\": [", key));
  std::string_view separator = "\n";
  for (const auto& row : rows) {
    print(fmt::format(FMT_COMPILE("{}    {{{}, {}}}"), std::exchange(separator, ",\n"), members_of(row),
                      json_use(use_in_row(row))));
  }
  print(rows.empty() ? "],\n" : "\n  ],\n");
}

void print_csv_row(std::string_view scope, const ContainerUse& names, const Use& use) {
  print(fmt::format(FMT_COMPILE("{},{},{},{},{},{},{},{}\n"), scope, csv_text(names.name), csv_text(names.id),
                    csv_text(names.namespace_name), csv_text(names.pod), csv_text(names.pools),
                    hours_text(use.chip_hours), hours_text(use.gib_hours)));
}

// Names such as "007", "1e5", "3-1", "true" and "dec-1" would become numbers, truth values or dates.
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
  const std::size_t letters = std::ranges::find_if(text, [](char c) { return c < 'A'; }) - text.begin();
  if (letters < 3 || !is_numeric(text.substr(letters))) return false;
  const std::string word = lower(text.substr(0, letters));
  return std::ranges::any_of(months, [&](std::string_view month) { return month.starts_with(word); });
}

}  // namespace

std::string csv_text(std::string_view text) {
  if (text.empty()) return "";
  // Some spreadsheets also take the full-width forms of these signs, and skip leading spaces.
  const bool is_ascii = static_cast<unsigned char>(text.front()) < 0x80;
  const bool formula = std::string_view("=+-@ '").find(
                           is_ascii ? text.front() : to_half_width(text).front()) != std::string_view::npos;
  std::string field = formula || reads_as_value(text) ? "'" : "";
  field += text;
  if (std::ranges::none_of(text, [](char c) { return c == ',' || c == ';' || c == '"'; })) return field;
  // Where the list separator is a semicolon, a spreadsheet starts a new cell there in spite of the quotes.
  return '"' + replace_all(replace_all(std::move(field), "\"", "\"\""), ";", ";'") + '"';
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
  print_json_list("containers", totals.containers, json_members);
  print_json_list("pools", totals.pools,
                  [](const auto& pool) { return "\"pool\": " + json_text(pool.first); });
  print_json_list("pods", totals.pods, [](const PodUse& pod) {
    return fmt::format(R"("namespace": {}, "name": {})", json_text(pod.namespace_name), json_text(pod.name));
  });
  print_json_list("namespaces", totals.namespaces,
                  [](const auto& entry) { return "\"namespace\": " + json_text(entry.first); });
  print(fmt::format("  \"total\": {{{}}},\n  \"unreadable_records\": {}\n}}\n", json_use(totals.total),
                    totals.record.damaged_lines + totals.record.newer_lines));
}

void print_usage_csv(const UsageTotals& totals) {
  print("scope,name,container_id,namespace,pod,pool,chip_hours,gib_hours\n");
  for (const ContainerUse& container : totals.containers)
    print_csv_row("container", container, container.use);
  for (const auto& [pool, use] : totals.pools) print_csv_row("pool", {.name = pool, .pools = pool}, use);
  for (const PodUse& pod : totals.pods)
    print_csv_row("pod", {.namespace_name = pod.namespace_name, .pod = pod.name, .name = pod.name}, pod.use);
  for (const auto& [name, use] : totals.namespaces)
    print_csv_row("namespace", {.namespace_name = name, .name = name}, use);
}

}  // namespace vnpu
