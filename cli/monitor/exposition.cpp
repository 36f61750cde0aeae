#include "cli/monitor/exposition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace vnpu {
namespace {

// printable() takes care of line ends and broken UTF-8, either of which would fail the whole scrape.
std::string label_text(const Label& label) {
  return fmt::format(R"({}="{}")", label.name,
                     replace_all(replace_all(printable(label.value), "\\", "\\\\"), "\"", "\\\""));
}

}  // namespace

void Exposition::add(std::string_view name, std::string_view help, const Labels& labels, double value) {
  auto family = std::ranges::find(families_, name, &Family::name);
  if (family == families_.end()) {
    const char* type = name.ends_with("_total") ? "counter" : "gauge";
    family = families_.insert(
        family, {std::string(name), fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)});
  }
  std::vector<std::string> pairs(labels.size());
  std::ranges::transform(labels, pairs.begin(), label_text);
  family->text += pairs.empty() ? fmt::format("{} {}\n", name, value)
                                : fmt::format("{}{{{}}} {}\n", name, join(pairs, ","), value);
}

std::string Exposition::text() const {
  std::string text;
  for (const Family& family : families_) text += family.text;
  return text;
}

}  // namespace vnpu
