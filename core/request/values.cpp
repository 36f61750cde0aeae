#include "core/request/values.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

constexpr std::uint64_t million = 1'000'000;
constexpr std::uint64_t mebibyte = 1ULL << 20;
constexpr std::uint64_t largest_amount = 1ULL << 50;
constexpr std::string_view devices_hint =
    "write chip ids such as 0,2-3, or all, auto, auto:N, scheduled or none";

// Chinese input methods type the full-width forms of ASCII (U+FF01 to U+FF5E) and their own punctuation.
std::string to_half_width(std::string text) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 8> others{{{"\u3001", ","},
                                                                                        {"\u3000", " "},
                                                                                        {"\u00a0", " "},
                                                                                        {"\ufeff", ""},
                                                                                        {"\u201c", "\""},
                                                                                        {"\u201d", "\""},
                                                                                        {"\u2018", "'"},
                                                                                        {"\u2019", "'"}}};
  for (const auto& [from, to] : others) text = replace_all(std::move(text), from, to);
  for (std::size_t at = 0; at + 2 < text.size(); ++at) {
    if (text[at] != '\xef' || (text[at + 1] != '\xbc' && text[at + 1] != '\xbd')) continue;
    const int offset = (text[at + 1] & 1) * 64 + (text[at + 2] & 0x3f);
    if (offset >= 1 && offset <= 0x5e) text.replace(at, 3, 1, static_cast<char>(' ' + offset));
  }
  return text;
}

std::string_view unquote(std::string_view text) {
  while (true) {
    text = trim(text);
    if (text.size() > 1 && text.ends_with(',')) {
      text.remove_suffix(1);
    } else if (text.size() >= 2 && text.front() == text.back() &&
               (text.front() == '"' || text.front() == '\'')) {
      text = text.substr(1, text.size() - 2);
    } else {
      return text;
    }
  }
}

// "Ascend910-4" and "npu-0" are how device plugins name a chip. The model is not compared with the hardware.
std::string_view without_model(std::string_view item) {
  const std::size_t dash = item.find('-');
  const std::string_view model = item.substr(0, dash);
  const bool named = model == "npu" || (model.starts_with("ascend") && model.size() > 6);
  if (dash == std::string_view::npos || !named || contains(item.substr(dash + 1), "-")) return item;
  return item.substr(dash + 1);
}

int parse_id(std::string_view text, std::string_view item, const Setting& setting) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto id = parse_unsigned(text);
  if (!id) throw setting.refuse(fmt::format("{} is not a chip id or range", quote(item)), devices_hint);
  if (*id > last_device_id) {
    throw setting.refuse(fmt::format("{} is above the highest device id, {}", *id, last_device_id),
                         devices_hint);
  }
  return static_cast<int>(*id);
}

std::vector<int> parse_ids(std::string_view text, const Setting& setting) {
  std::set<int> ids;
  for (const std::string_view item : split(text, ",")) {
    const std::string_view range = without_model(item);
    const std::size_t dash = range.find('-');
    const int first = parse_id(range.substr(0, dash), item, setting);
    const int last = dash == std::string_view::npos ? first : parse_id(range.substr(dash + 1), item, setting);
    if (first > last) {
      throw setting.refuse(fmt::format("the range {} runs backwards", quote(item)),
                           fmt::format("write {}-{}", last, first));
    }
    for (int id = first; id <= last; ++id) ids.insert(id);
  }
  if (ids.empty()) throw setting.refuse("it names no chip", devices_hint);
  if (is_slice_id(*ids.begin()) != is_slice_id(*ids.rbegin())) {
    throw setting.refuse("it mixes chips (below 100) with slices (from 100)", "ask for one kind only");
  }
  return {ids.begin(), ids.end()};
}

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

std::string Setting::tidy() const {
  if (value.size() > max_value_bytes)
    throw refuse(fmt::format("it is longer than {} bytes", max_value_bytes), "shorten it");
  return std::string(unquote(to_half_width(value)));
}

Error Setting::refuse(std::string_view cause, std::string_view fix) const {
  return {fmt::format("cannot use {}={}", name, quote(value)), cause, fix};
}

bool DeviceSelection::names_slices() const { return !ids.empty() && is_slice_id(ids.front()); }

std::uint64_t MemoryLimit::on_device(std::uint64_t device_bytes) const {
  return millionths == 0 ? bytes : device_bytes / mebibyte * millionths / million * mebibyte;
}

DeviceSelection parse_devices(const Setting& setting) {
  const std::string text = lower(setting.tidy());
  if (text.empty() || text == "none" || text == "void") return {};
  if (text == "all") return {.kind = DeviceSelection::all};
  if (text == "scheduled") return {.kind = DeviceSelection::scheduled};
  if (text == "auto") return {.kind = DeviceSelection::automatic, .count = 1};
  if (const auto parts = split(text, ":"); parts.size() == 2 && parts[0] == "auto") {
    const auto count = parse_unsigned(parts[1]);
    if (!count || *count < 1 || *count > first_slice_id) {
      throw setting.refuse("the count is not a number from 1 to 100", "write auto:2 for two chips");
    }
    return {.kind = DeviceSelection::automatic, .count = static_cast<int>(*count)};
  }
  return {.kind = DeviceSelection::listed, .ids = parse_ids(text, setting)};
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

std::string parse_template(const Setting& setting) {
  constexpr std::size_t longest_name = 31;  // The driver's field.
  std::string name = lower(setting.tidy());
  if (name.size() > longest_name ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos) {
    throw setting.refuse("it is not one template name", "write a name such as vir05_1c_16g, or auto");
  }
  return name;
}

bool parse_flag(const Setting& setting) {
  const std::string word = lower(setting.tidy());
  if (!word.empty() && word != "true" && word != "false")
    throw setting.refuse("it is neither True nor False", "write one of them");
  return word == "true";
}

}  // namespace vnpu
