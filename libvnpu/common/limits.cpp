#include "libvnpu/common/limits.hpp"

#include <algorithm>
#include <charconv>

#include "abi/container_layout.hpp"
#include "libvnpu/common/file.hpp"

namespace vnpu::limiter {
namespace {

bool take_text(std::string_view& text, std::string_view expected) {
  if (text.size() < expected.size() || !std::equal(expected.begin(), expected.end(), text.begin()))
    return false;
  text.remove_prefix(expected.size());
  return true;
}

template <typename Number>
bool take_number(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc{};
}

bool take_line(std::string_view& text, DeviceLimit& line) {
  return take_text(text, "device ") && take_number(text, line.device) && take_text(text, " ") &&
         take_number(text, line.memory_bytes) && take_text(text, " ") &&
         take_number(text, line.compute_percent) && take_text(text, "\n") && line.compute_percent <= 100;
}

}  // namespace

std::optional<Limits> Limits::parse(std::string_view text) {
  if (!take_text(text, container_layout::limits_header) || !take_text(text, "\n")) return std::nullopt;
  Limits limits;
  do {
    DeviceLimit line;
    if (limits.count_ == max_devices || !take_line(text, line)) return std::nullopt;
    if (limits.count_ > 0 && line.device <= limits.lines().back().device) return std::nullopt;
    limits.lines_[limits.count_++] = line;
  } while (!text.empty());
  return limits;
}

std::optional<Limits> Limits::read(const char* path) {
  const File file(path, O_RDONLY);
  std::array<char, 4096> text;
  const long length = syscall(SYS_read, file.fd(), text.data(), text.size());
  if (length < 0 || length != file.status().st_size) return std::nullopt;
  return parse({text.data(), static_cast<std::size_t>(length)});
}

DeviceLimit Limits::of(std::uint32_t device) const {
  for (const DeviceLimit& line : lines()) {
    if (line.device == device) return line;
  }
  DeviceLimit smallest = smallest_limits(lines());
  smallest.device = device;
  return smallest;
}

}  // namespace vnpu::limiter
