#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "libvnpu/common/mutex.hpp"
#include "libvnpu/memory/address_table.hpp"
#include "libvnpu/memory/quota.hpp"

namespace vnpu::limiter {

// This class records what the process has been charged for, under the address or handle ("name") that the
// driver gave it. Any thread may call it.
//
// The driver can give a name to another thread the moment it is free, so an entry is taken out before the
// driver is asked to free it, and put back if the driver declines.
class Holdings {
 public:
  explicit constexpr Holdings(Quota& quota) : quota_(quota) {}

  // The add functions fail only if the host has no memory. If a name is known already, its memory was freed
  // without a hooked call, so its old charge is released.
  [[nodiscard]] bool add_block(std::uint64_t address, Charge charge);
  [[nodiscard]] Charge take_block(std::uint64_t address);

  // Closing a device frees its blocks, but not those that other threads allocate right afterwards.
  [[nodiscard]] std::uint16_t begin_close(std::uint8_t account);
  void finish_close(std::uint8_t account, std::uint16_t next_opening);

  // Physical pages and pools are charged until the last reference to them is dropped.
  enum class Kind { handle, pool };
  struct Dropped {
    bool known = false;
    Charge last_charge;  // It has no pages while references remain.
  };
  [[nodiscard]] bool add_counted(Kind kind, std::uint64_t name, Charge charge);
  bool add_reference(Kind kind, std::uint64_t name);
  [[nodiscard]] Dropped drop_reference(Kind kind, std::uint64_t name);
  void undo_drop(Kind kind, std::uint64_t name, const Dropped& dropped);

  // If there is no room to note a mapping, its reference is never dropped, which errs on the safe side.
  void add_mapping(std::uint64_t address, std::uint64_t handle);
  [[nodiscard]] std::optional<std::uint64_t> take_mapping(std::uint64_t address);

  void before_fork() { mutex_.lock(); }
  void after_fork_in_parent() { mutex_.unlock(); }
  void after_fork_in_child();

 private:
  struct Block {
    std::uint32_t pages;
    std::uint8_t account;
    std::uint16_t opening;
  };
  struct Counted {
    Charge charge;
    std::uint64_t references;
  };

  AddressTable<Counted>& table_of(Kind kind) { return kind == Kind::handle ? handles_ : pools_; }

  Quota& quota_;
  BriefMutex mutex_;
  AddressTable<Block> blocks_;
  AddressTable<Counted> handles_;
  AddressTable<Counted> pools_;
  AddressTable<std::uint64_t> mappings_;
  // This counts how often the device of each account has been closed.
  std::array<std::uint16_t, max_devices + 1> openings_{};
};

}  // namespace vnpu::limiter
