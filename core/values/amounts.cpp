#include "core/values/amounts.hpp"

#include <algorithm>
#include <optional>

#include "abi/priority.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

constexpr std::uint64_t million = 1'000'000;
constexpr std::uint64_t mebibyte = 1ULL << 20;
constexpr std::uint64_t largest_amount = 1ULL << 50;

struct Amount {
  std::uint64_t millionths = 0;  // The number, times a million.
  std::string unit;
};

std::optional<Amount> split_amount(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::size_t point = std::min(number.find('.'), number.size());
  std::string fraction(number.substr(std::min(point + 1, number.size())));
  if (contains(fraction, ".") || (point == 0 && fraction.empty()) || point > 13) return std::nullopt;
  fraction.resize(6, '0');
  const auto value = parse_unsigned(std::string(number.substr(0, point)) + fraction);
  if (!value) return std::nullopt;
  return Amount{*value, std::string(trim(text.substr(number.size())))};
}

std::uint64_t scale(const Amount& amount, std::uint64_t unit, const Setting& setting) {
  __extension__ using Wide = unsigned __int128;
  const Wide bytes = static_cast<Wide>(amount.millionths) * unit / million;
  if (bytes > largest_amount)
    throw setting.refuse("no chip has that much memory", "write a size such as 8Gi");
  return static_cast<std::uint64_t>(bytes);
}

std::optional<std::uint64_t> binary_unit(std::string_view unit) {
  if (unit.empty()) return mebibyte;
  if (unit == "b") return 1;
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos || !(unit.empty() || unit == "i" || unit == "b" || unit == "ib"))
    return std::nullopt;
  return 1ULL << (10 * (power + 1));
}

}  // namespace

std::uint64_t MemoryLimit::on_device(std::uint64_t device_bytes) const {
  return millionths == 0 ? bytes : device_bytes / mebibyte * millionths / million * mebibyte;
}

MemoryLimit parse_memory(const Setting& setting) {
  constexpr std::string_view hint = "write a size such as 8Gi, 8192 (MiB) or 50%";
  const auto amount = split_amount(lower(setting.tidy()));
  if (amount && amount->millionths == 0) {
    throw setting.refuse("a limit of 0 allows nothing",
                         "give a size such as 8Gi, or leave it unset for no limit");
  }
  if (amount && amount->unit == "%") {
    if (amount->millionths > 100 * million || amount->millionths < million / 100) {
      throw setting.refuse("a share must be from 0.01% to 100%", hint);
    }
    return {.millionths = amount->millionths / 100};
  }
  const auto unit = amount ? binary_unit(amount->unit) : std::nullopt;
  if (!unit) throw setting.refuse("it is not an amount of memory", hint);
  const std::uint64_t bytes = scale(*amount, *unit, setting);
  if (bytes < mebibyte) throw setting.refuse("it is less than 1 MiB", hint);
  return {.bytes = bytes};
}

std::uint64_t parse_quantity(const Setting& setting) {
  const auto amount = split_amount(setting.tidy());
  if (amount && amount->unit.empty()) return scale(*amount, 1, setting);
  const std::size_t power =
      amount ? std::string_view("kmgt").find(lower(amount->unit).front()) : std::string_view::npos;
  if (power == std::string_view::npos || amount->unit == "m" ||
      (amount->unit.size() > 1 && amount->unit.substr(1) != "i")) {
    throw setting.refuse("it is not a Kubernetes quantity", "check the scheduler's annotation");
  }
  std::uint64_t unit = 1;
  for (std::size_t step = 0; step <= power; ++step) unit *= amount->unit.size() > 1 ? 1024 : 1000;
  return scale(*amount, unit, setting);
}

int parse_compute(const Setting& setting) {
  const auto amount = split_amount(setting.tidy());
  if (!amount || !(amount->unit.empty() || amount->unit == "%") || amount->millionths % million != 0 ||
      amount->millionths == 0 || amount->millionths > 100 * million) {
    throw setting.refuse("it is not a whole percentage from 1 to 100",
                         "write 25 for a quarter of the chip's time");
  }
  return static_cast<int>(amount->millionths / million);
}

int parse_weight(const Setting& setting) {
  const auto weight = parse_unsigned(setting.tidy());
  if (!weight || *weight < 1 || *weight > max_weight) {
    throw setting.refuse(
        fmt::format("it is not a whole number from 1 to {}", max_weight),
        fmt::format("write {} for twice the usual share of a busy chip", 2 * default_weight));
  }
  return static_cast<int>(*weight);
}

}  // namespace vnpu
