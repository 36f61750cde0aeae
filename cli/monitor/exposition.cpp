#include "cli/monitor/exposition.hpp"

#include <fmt/core.h>

#include <iterator>

#include "core/base/text.hpp"

namespace vnpu {

Labels::Labels(std::initializer_list<Label> labels) {
  for (const Label& label : labels) {
    text_.append(text_.empty() ? "" : ",").append(label.name).append("=\"");
    // printable() takes care of line ends and broken UTF-8, either of which would fail the whole scrape.
    for (const char c : printable(label.value)) {
      if (c == '\\' || c == '"') text_ += '\\';
      text_ += c;
    }
    text_ += '"';
  }
}

Labels Labels::operator+(const Labels& more) const {
  Labels both = *this;
  both.text_.append(text_.empty() || more.text_.empty() ? "" : ",").append(more.text_);
  return both;
}

void Exposition::add(std::string_view name, std::string_view help, const Labels& labels, double value) {
  auto metric = text_by_metric_.find(name);
  if (metric == text_by_metric_.end()) {
    const char* type = name.ends_with("_total") ? "counter" : "gauge";
    metric = text_by_metric_.emplace(name, fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type))
                 .first;
  }
  std::string& text = metric->second.append(name);
  if (!labels.text().empty()) text.append("{").append(labels.text()).append("}");
  fmt::format_to(std::back_inserter(text), " {}\n", value);
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, samples] : text_by_metric_) text += samples;
  return text;
}

}  // namespace vnpu
