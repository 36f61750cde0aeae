#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vnpu {

struct Label {
  std::string_view name;
  std::string value;
};

using Labels = std::vector<Label>;

// Prometheus's text format. Samples may come in any order, and those of one metric end up together.
class Exposition {
 public:
  // A name that ends in "_total" is a counter, and any other a gauge.
  void add(std::string_view name, std::string_view help, const Labels& labels, double value);
  [[nodiscard]] std::string text() const;

 private:
  struct Family {
    std::string name;
    std::string text;
  };

  std::vector<Family> families_;
};

}  // namespace vnpu
