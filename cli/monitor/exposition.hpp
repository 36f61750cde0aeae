#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace vnpu {

struct Label {
  std::string_view name;
  std::string_view value;
};

// The labels of a sample. They are escaped once, since many samples share them.
class Labels {
 public:
  Labels() = default;
  Labels(std::initializer_list<Label> labels);

  [[nodiscard]] Labels operator+(const Labels& more) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// Prometheus's text format. Samples may come in any order, and those of one metric end up together.
class Exposition {
 public:
  // A name that ends in "_total" is a counter, and any other is a gauge.
  void add(std::string_view name, std::string_view help, const Labels& labels, double value);
  [[nodiscard]] std::string text() const;

 private:
  std::map<std::string, std::string, std::less<>> text_by_metric_;
};

}  // namespace vnpu
