#include "libvnpu/memory/ledger.hpp"

#include <algorithm>
#include <utility>

#include "abi/container_layout.hpp"

namespace vnpu::limiter {
namespace {

using ledger_v1::Contents;
using ledger_v1::Share;

constexpr std::uint64_t empty_share = Share{}.encode();

// A raise takes this fraction of what nobody has been granted, so that few allocations need one.
constexpr std::uint64_t spare_divisor = 16;

// Processes that claim the last pages at once all step back and look again; the last to look finds the room.
constexpr int max_attempts = 16;

void initialise_ledger(void* memory) {
  auto& contents = *static_cast<Contents*>(memory);
  contents.devices.initialise();
  for (auto& slot : contents.shares) {
    for (SharedWord& word : slot) fill_if_blank(word, empty_share);
  }
  fill_if_blank(contents.format, ledger_v1::magic);
}

bool ledger_is_sound(const void* memory, bool in_use) {
  const auto& contents = *static_cast<const Contents*>(memory);
  if (contents.format != ledger_v1::magic || !contents.devices.is_sound()) return false;
  // A ledger in use needs no full check here, because every sum checks the shares that it reads.
  return in_use || std::ranges::all_of(contents.shares, [](const auto& slot) {
           return std::ranges::all_of(slot,
                                      [](const SharedWord& word) { return Share::decode(word).has_value(); });
         });
}

static_assert(sizeof(Contents) <= container_layout::blank_file_bytes);
constexpr SharedFormat ledger_format{
    .size = sizeof(Contents), .kind = 1, .initialise = initialise_ledger, .is_sound = ledger_is_sound};

}  // namespace

Fault Ledger::attach(const SharedPaths& paths) {
  if (file_.contents() == nullptr) {
    if (const Fault fault = file_.attach(paths, ledger_format); fault != Fault::none) return fault;
    path_ = paths.file;
  }
  return slot_ ? Fault::none : claim_slot();
}

void Ledger::forget() {
  if (lock_probe_ >= 0 && file_.is_open_as(lock_probe_)) syscall(SYS_close, lock_probe_);
  lock_probe_ = -1;
  file_.forget();
  slot_.reset();
}

Fault Ledger::claim_slot() {
  if (const Fault fault = open_lock_probe(); fault != Fault::none) return fault;
  // The file is opened anew, because a fork inherits the mapping of the contents and must not get the lock.
  const File file(path_, O_RDWR | O_NOFOLLOW);
  if (!file) return fault_of_failed_open(Fault::ledger_damaged);
  if (!file_.is_open_as(file.fd())) return Fault::ledger_damaged;
  for (std::size_t slot = 0; slot < ledger_v1::max_processes; ++slot) {
    if (!set_lock(file.fd(), LockKind::exclusive, ledger_v1::owner_lock(slot))) continue;
    if (!hold_locks_for_life(file)) return Fault::no_host_memory;
    for (SharedWord& word : contents().shares[slot]) word = empty_share;
    slot_ = slot;
    return Fault::none;
  }
  return Fault::too_many_processes;
}

Fault Ledger::open_account(std::uint32_t device, std::size_t& account) {
  return fault_of(contents().devices.find_or_add(device, account));
}

Ledger::Answer Ledger::reserve(const Account& account, std::uint64_t pages) {
  if (pages > account.limit_pages) return Answer::over_limit;
  const std::uint64_t most_in_use = account.limit_pages - pages;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    auto totals = add_up(account.index);
    if (totals && totals->used > most_in_use) {
      if (clear_dead_shares(account.index) == Fault::no_free_descriptor) return Answer::no_free_descriptor;
      totals = add_up(account.index);
    }
    if (!totals) return Answer::damaged;
    // A request that cannot fit is never published, so it gets in nobody's way.
    if (totals->used > most_in_use) return Answer::over_limit;
    const std::uint64_t ungranted = most_in_use - std::min(totals->granted, most_in_use);
    if (raise_grant(account, pages, ungranted / spare_divisor)) return Answer::granted;
  }
  return Answer::over_limit;
}

bool Ledger::raise_grant(const Account& account, std::uint64_t pages, std::uint64_t spare) {
  SharedWord& own = own_share(account.index);
  const bool published = update(own, [&](Share& share) {
    share.used += pages;
    share.granted = std::min(share.used + spare, account.limit_pages);
    share.unchecked = true;
    return share.used <= account.limit_pages;
  });
  if (!published) return false;

  const bool fits = grants_fit(account);
  const bool settled = update(own, [&](Share& share) {
    if (!fits) share.granted = share.used = share.used - std::min(pages, share.used);
    share.unchecked = false;
    return true;
  });
  return fits && settled;
}

bool Ledger::grants_fit(const Account& account) {
  const auto totals = add_up(account.index);
  if (totals && totals->granted <= account.limit_pages) return true;
  const auto granted = take_back_spare_grants(account.index);
  return granted && *granted <= account.limit_pages;
}

std::optional<Ledger::Totals> Ledger::add_up(std::size_t account) const {
  Totals totals;
  for (const auto& slot : contents().shares) {
    const std::uint64_t word = slot[account];
    if (word == empty_share) continue;
    const auto share = Share::decode(word);
    if (!share) return std::nullopt;
    totals.used += share->used;
    totals.granted += share->granted;
  }
  return totals;
}

// Returns the sum of the grants that remain.
std::optional<std::uint64_t> Ledger::take_back_spare_grants(std::size_t account) {
  std::uint64_t sum = 0;
  for (auto& slot : contents().shares) {
    std::optional<std::uint64_t> remaining;
    const bool trimmed = update(slot[account], [&](Share& share) {
      remaining = share.used;
      return std::exchange(share.granted, share.used) != share.used;
    });
    if (!remaining || (!trimmed && !Share::decode(slot[account]))) return std::nullopt;
    sum += *remaining;
  }
  return sum;
}

// The program may have closed the descriptor, and its number may now belong to another file.
Fault Ledger::open_lock_probe() {
  if (lock_probe_ >= 0 && file_.is_open_as(lock_probe_)) return Fault::none;
  File file(path_, O_RDONLY | O_NOFOLLOW);
  if (!file) return fault_of_failed_open(Fault::ledger_damaged);
  if (!file_.is_open_as(file.fd())) return Fault::ledger_damaged;
  lock_probe_ = file.fd();
  file.keep_open();
  return Fault::none;
}

Fault Ledger::clear_dead_shares(std::size_t account) {
  if (const Fault fault = open_lock_probe(); fault != Fault::none) return fault;
  for (std::size_t slot = 0; slot < ledger_v1::max_processes; ++slot) {
    SharedWord& word = contents().shares[slot][account];
    if (slot == slot_ || word == empty_share) continue;
    // Getting the lock proves the owner dead, and holding it keeps a new owner out. Others may clear as well.
    if (!set_lock(lock_probe_, LockKind::shared, ledger_v1::owner_lock(slot))) continue;
    word = empty_share;
    set_lock(lock_probe_, LockKind::none, ledger_v1::owner_lock(slot));
  }
  return Fault::none;
}

std::optional<std::uint64_t> Ledger::used_pages(std::size_t account) {
  clear_dead_shares(account);
  const auto totals = add_up(account);
  return totals ? std::optional(totals->used) : std::nullopt;
}

}  // namespace vnpu::limiter
