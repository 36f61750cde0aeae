#include "core/usage/ledger_reader.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "abi/dcmi.hpp"
#include "abi/ledger_format.hpp"

namespace vnpu {
namespace {

namespace ledger_v1 = limiter::ledger_v1;

std::unique_ptr<ledger_v1::Contents> copy_of_ledger(int fd) {
  constexpr ssize_t size = sizeof(ledger_v1::Contents);
  struct stat status {};
  if (::fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < size) return nullptr;
  auto contents = std::make_unique<ledger_v1::Contents>();
  if (::pread(fd, contents.get(), size, 0) != size) return nullptr;
  if (contents->format != ledger_v1::magic || !contents->devices.is_sound()) return nullptr;
  return contents;
}

// The ledger is blank from its creation until the first process has initialised it.
bool is_blank_ledger(int fd) {
  std::uint64_t magic = 0;
  const limiter::FileRange owners{ledger_v1::owner_lock(0).start, ledger_v1::max_processes};
  // The locks are tested first, because a process sets the magic number before it takes its lock.
  return !limiter::lock_is_blocked(fd, limiter::LockKind::shared, owners) &&
         ::pread(fd, &magic, sizeof magic, 0) >= 0 && magic == 0;
}

using PagesByAccount = std::array<std::uint64_t, limiter::max_devices>;

std::optional<PagesByAccount> pages_of_living_processes(int fd, const ledger_v1::Contents& contents) {
  PagesByAccount pages{};
  for (std::size_t slot = 0; slot < ledger_v1::max_processes; ++slot) {
    std::optional<bool> alive;
    for (std::size_t account = 0; account < pages.size(); ++account) {
      const auto share = ledger_v1::Share::decode(contents.shares[slot][account]);
      if (!share) return std::nullopt;
      if (share->used == 0) continue;
      if (!alive)
        alive = limiter::lock_is_blocked(fd, limiter::LockKind::shared, ledger_v1::owner_lock(slot));
      if (*alive) pages[account] += share->used;
    }
  }
  return pages;
}

}  // namespace

std::optional<std::vector<DeviceUsage>> read_ledger(int fd) {
  if (is_blank_ledger(fd)) return std::vector<DeviceUsage>();
  const auto contents = copy_of_ledger(fd);
  const auto pages = contents ? pages_of_living_processes(fd, *contents) : std::nullopt;
  if (!pages) return std::nullopt;

  std::vector<DeviceUsage> usage;
  for (std::size_t account = 0; account < pages->size(); ++account) {
    const auto device = contents->devices.device_of(account);
    if (!device) continue;
    usage.push_back({*device, (*pages)[account] * ledger_v1::page_bytes, contents->refusals[account]});
  }
  std::ranges::sort(usage, {}, &DeviceUsage::device);
  if (std::ranges::adjacent_find(usage, {}, &DeviceUsage::device) != usage.end()) return std::nullopt;
  return usage;
}

DeviceUsage usage_of(const std::vector<DeviceUsage>& ledger, std::uint32_t device) {
  auto found = std::ranges::find(ledger, device, &DeviceUsage::device);
  if (found == ledger.end()) {
    found = std::ranges::find_if(
        ledger, [&](const DeviceUsage& usage) { return dcmi::is_vdev_of_chip(device, usage.device); });
  }
  return found == ledger.end() ? DeviceUsage{.device = device} : *found;
}

}  // namespace vnpu
