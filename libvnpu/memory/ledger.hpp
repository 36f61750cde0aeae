#pragma once

#include <cstdint>
#include <optional>

#include "abi/ledger_format.hpp"
#include "libvnpu/common/fault.hpp"
#include "libvnpu/common/shared_file.hpp"

namespace vnpu::limiter {

// This is a device's column of the ledger, with the limit that applies to it.
struct Account {
  std::size_t index = 0;
  std::uint64_t limit_pages = 0;
};

// This is one process's view of what all processes of the container hold.
//
// There is no total and no lock between processes, so there is nothing that a kill could leave wrong. The sum
// of all grants stays within the limit because a process first publishes a higher grant and then adds up
// everyone's: of two that do so at once, at least one sees the other.
//
// reserve_granted and release may run in any thread at any time; the other calls must take turns.
class Ledger {
 public:
  enum class Answer { granted, over_limit, damaged, no_free_descriptor };

  [[nodiscard]] Fault attach(const SharedPaths& paths);
  void forget();
  [[nodiscard]] Fault open_account(std::uint32_t device, std::size_t& account);

  // This succeeds only within the process's own grant. It makes no system call and reads no other share.
  [[nodiscard]] bool reserve_granted(std::size_t account, std::uint64_t pages) {
    return update(own_share(account), [pages](ledger_v1::Share& share) {
      if (share.unchecked || pages > share.granted - share.used) return false;
      share.used += pages;
      return true;
    });
  }

  void release(std::size_t account, std::uint64_t pages) {
    update(own_share(account), [pages](ledger_v1::Share& share) {
      if (pages > share.used) return false;
      share.used -= pages;
      return true;
    });
  }

  [[nodiscard]] Answer reserve(const Account& account, std::uint64_t pages);

  // Returns what living processes hold, or nothing if the ledger is damaged.
  [[nodiscard]] std::optional<std::uint64_t> used_pages(std::size_t account);

  void count_refusal(std::size_t account) { ++contents().refusals[account]; }

 private:
  struct Totals {
    std::uint64_t used = 0;
    std::uint64_t granted = 0;
  };

  // Applies `change` to a share in one step, unless it declines or the word is damaged.
  template <typename Change>
  static bool update(SharedWord& word, Change change) {
    std::uint64_t seen = word;
    while (true) {
      auto share = ledger_v1::Share::decode(seen);
      if (!share || !change(*share)) return false;
      if (word.compare_exchange_weak(seen, share->encode())) return true;
    }
  }

  [[nodiscard]] ledger_v1::Contents& contents() const {
    return *static_cast<ledger_v1::Contents*>(file_.contents());
  }
  [[nodiscard]] SharedWord& own_share(std::size_t account) const {
    return contents().shares[*slot_][account];
  }

  [[nodiscard]] Fault claim_slot();
  [[nodiscard]] bool raise_grant(const Account& account, std::uint64_t pages, std::uint64_t spare);
  [[nodiscard]] bool grants_fit(const Account& account);
  [[nodiscard]] std::optional<Totals> add_up(std::size_t account) const;
  [[nodiscard]] std::optional<std::uint64_t> take_back_spare_grants(std::size_t account);
  [[nodiscard]] Fault open_lock_probe();
  Fault clear_dead_shares(std::size_t account);

  SharedFile file_;
  const char* path_ = nullptr;
  std::optional<std::size_t> slot_;
  // This descriptor tests whether other processes live. It stays open, since the program may use up the rest.
  int lock_probe_ = -1;
};

}  // namespace vnpu::limiter
