#include "core/limits/live_limits.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "abi/container_layout.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

using LiveLimitsPage = limiter::live_limits_v1::Page;

std::string live_limits_path(const std::string& container_directory) {
  return container_directory + container_layout::live_limits_file;
}

void decode_live_limits(const std::string& bytes, const std::string& path, LiveLimitsPage& page) {
  if (bytes.size() == sizeof page) std::memcpy(static_cast<void*>(&page), bytes.data(), sizeof page);
  if (!page.is_sound()) {
    throw Error("cannot use the container's live limits", path + " is damaged or in a newer format",
                "restart the container");
  }
}

// The page is written and not mapped, so that a file which someone has truncated cannot crash this process.
template <typename Field>
void write_page_field(int fd, const LiveLimitsPage& page, const Field& field, const std::string& path) {
  const off_t offset = reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&page);
  if (::pwrite(fd, &field, sizeof field, offset) != static_cast<ssize_t>(sizeof field))
    throw os_error("write", path);
}

}  // namespace

std::string encode_live_limits(const std::vector<DeviceLimit>& limits) {
  if (limits.size() > limiter::max_devices) {
    throw Error("cannot enforce the limit", fmt::format("the container has {} NPUs", limits.size()),
                fmt::format("give it at most {}", limiter::max_devices), RefusalKind::bad_request);
  }
  LiveLimitsPage page;
  page.initialise(limits);
  return {reinterpret_cast<const char*>(&page), sizeof page};
}

bool has_live_limits(const std::string& container_directory) {
  return stat_path(live_limits_path(container_directory)).has_value();
}

std::optional<std::vector<DeviceLimit>> read_live_limits(const std::string& container_directory) {
  const std::string path = live_limits_path(container_directory);
  const std::optional<std::string> bytes = read_file(path, sizeof(LiveLimitsPage));
  if (!bytes) return std::nullopt;
  LiveLimitsPage page;
  decode_live_limits(*bytes, path, page);
  std::vector<DeviceLimit> limits;
  limits.reserve(page.device_count);
  for (std::size_t entry = 0; entry < page.device_count; ++entry)
    limits.push_back(page.read(entry, page.devices.at(entry)));
  return limits;
}

void update_live_limits(const std::string& container_directory, const std::vector<DeviceLimit>& limits) {
  const std::string path = live_limits_path(container_directory);
  const UniqueFd file(::open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file) throw os_error("open", path);
  LiveLimitsPage page;
  decode_live_limits(read_open_file(file.get(), path, sizeof page), path, page);
  if (!std::ranges::equal(limits, std::span(page.devices.data(), page.device_count), {},
                          &DeviceLimit::device)) {
    throw Error("cannot change the container's limits", "it was started with other NPUs",
                "restart the container", RefusalKind::bad_request);
  }
  const std::size_t bank = ++page.generation % 2;
  page.fill_bank(bank, limits);
  write_page_field(file.get(), page, page.banks.at(bank), path);
  write_page_field(file.get(), page, page.generation, path);
}

}  // namespace vnpu
