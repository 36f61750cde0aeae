#include "core/usage/period.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

constexpr std::uint32_t period_format = 1;
constexpr std::size_t longest_period_text = 256;

// FNV-1a. It is part of the stored format.
std::uint32_t line_checksum(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return hash;
}

// printable() escapes tabs and line ends, so no name can add a field or a line.
std::string as_field(std::string_view text) { return printable(text.substr(0, longest_period_text)); }

std::string_view take_field(std::string_view& text, char separator = '\t') {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

template <class Number>
bool parse_field(std::string_view field, Number& number, int base = 10) {
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number, base);
  return error == std::errc() && end == field.data() + field.size() && !field.starts_with('-');
}

bool parse_used_devices(std::string_view list, std::vector<UsedDevice>& devices) {
  devices.clear();
  while (!list.empty()) {
    std::string_view entry = take_field(list, ',');
    UsedDevice& device = devices.emplace_back();
    if (!parse_field(take_field(entry, ':'), device.id) || device.id > last_device_id) return false;
    if (!parse_field(take_field(entry, ':'), device.memory_limit)) return false;
    device.pool = entry;
  }
  return true;
}

}  // namespace

std::string encode_period(const Lease& lease, PeriodEnd end, std::int64_t until) {
  const std::uint64_t quota = lease.foreign_quota ? lease.foreign_quota->memory_bytes : 0;
  std::string devices;
  for (const GrantedDevice& device : lease.devices) {
    devices += fmt::format("{}{}:{}:{}", devices.empty() ? "" : ",", device.id,
                           device.memory_limit != 0 ? device.memory_limit : quota, as_field(device.pool));
  }
  const Pod pod = lease.pod.value_or(Pod{.container = lease.name.empty() ? lease.container : lease.name});
  const std::string line =
      fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}", period_format,
                  end == PeriodEnd::lease_ended ? "ended" : "changed", lease.id, lease.created, until,
                  devices, lease.slice ? as_field(lease.slice->template_name) : "", as_field(lease.container),
                  as_field(pod.namespace_name), as_field(pod.name), as_field(pod.container));
  return fmt::format("{}\t{:08x}", line, line_checksum(line));
}

LineKind decode_period(std::string_view line, UsagePeriod& period) {
  const std::size_t last_tab = line.rfind('\t');
  std::string_view rest = line.substr(0, last_tab);
  std::uint32_t checksum = 0;
  if (last_tab == std::string_view::npos || !parse_field(line.substr(last_tab + 1), checksum, 16) ||
      checksum != line_checksum(rest)) {
    return LineKind::damaged;
  }
  std::uint32_t format = 0;
  if (!parse_field(take_field(rest), format)) return LineKind::damaged;
  if (format != period_format) return LineKind::newer_format;

  period.ends_lease = take_field(rest) == "ended";
  period.lease = take_field(rest);
  if (!parse_field(take_field(rest), period.created) || !parse_field(take_field(rest), period.until) ||
      !parse_used_devices(take_field(rest), period.devices)) {
    return LineKind::damaged;
  }
  period.slice_template = take_field(rest);
  period.container = take_field(rest);
  period.identity = rest;
  period.namespace_name = take_field(rest);
  period.pod = take_field(rest);
  period.name = rest;
  return LineKind::period;
}

}  // namespace vnpu
