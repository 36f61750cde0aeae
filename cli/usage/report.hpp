#pragma once

#include <string>
#include <string_view>

#include "cli/usage/totals.hpp"

// The three forms of 'vnpuctl usage'. The tables list the largest users of memory first.
namespace vnpu {

void print_usage_tables(const UsageTotals& totals);
void print_usage_json(const UsageTotals& totals);
void print_usage_csv(const UsageTotals& totals);

// A CSV field that a spreadsheet takes for text, and neither for a formula nor for a number.
[[nodiscard]] std::string csv_text(std::string_view text);

}  // namespace vnpu
