#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vnpu::sim {

// The words of a command, from which options and operands are taken away. Take the options first.
class Arguments {
 public:
  explicit Arguments(std::vector<std::string> words) : words_(std::move(words)) {}

  [[nodiscard]] bool flag(std::string_view name);
  // "--name VALUE" or "--name=VALUE". The last one counts.
  [[nodiscard]] std::optional<std::string> option(const std::string& name);
  [[nodiscard]] std::string operand(std::string_view what);
  [[nodiscard]] bool empty() const { return words_.empty(); }
  // Refuses whatever is left.
  void finish() const;

 private:
  std::vector<std::string> words_;
};

// Decimal, or hexadecimal after "0x".
[[nodiscard]] std::int64_t parse_number(std::string_view text, std::string_view what, std::int64_t least,
                                        std::int64_t most);
// "0,2-3"
[[nodiscard]] std::vector<int> parse_id_list(std::string_view text, std::string_view what, int most);
[[nodiscard]] bool parse_switch(std::string_view text, std::string_view what);

}  // namespace vnpu::sim
