#include "libvnpu/memory/holdings.hpp"

namespace vnpu::limiter {

bool Holdings::add_block(std::uint64_t address, Charge charge) {
  if (charge.pages == 0) return true;
  const Locked locked(mutex_);
  Block* block = blocks_.find_or_add(address);
  if (block == nullptr) return false;
  quota_.release({block->pages, block->account});
  *block = {charge.pages, charge.account, openings_[charge.account]};
  return true;
}

Charge Holdings::take_block(std::uint64_t address) {
  const Locked locked(mutex_);
  const auto block = blocks_.take(address);
  return block ? Charge{block->pages, block->account} : Charge{};
}

std::uint16_t Holdings::begin_close(std::uint8_t account) {
  const Locked locked(mutex_);
  return ++openings_[account];
}

void Holdings::finish_close(std::uint8_t account, std::uint16_t next_opening) {
  const Locked locked(mutex_);
  blocks_.remove_if([&](const Block& block) {
    const bool is_older = static_cast<std::int16_t>(block.opening - next_opening) < 0;
    if (block.account != account || !is_older) return false;
    quota_.release({block.pages, block.account});
    return true;
  });
}

bool Holdings::add_counted(Kind kind, std::uint64_t name, Charge charge) {
  if (charge.pages == 0) return true;
  const Locked locked(mutex_);
  Counted* counted = table_of(kind).find_or_add(name);
  if (counted == nullptr) return false;
  quota_.release(counted->charge);
  *counted = {charge, 1};
  return true;
}

bool Holdings::add_reference(Kind kind, std::uint64_t name) {
  const Locked locked(mutex_);
  Counted* counted = table_of(kind).find(name);
  if (counted != nullptr) ++counted->references;
  return counted != nullptr;
}

Holdings::Dropped Holdings::drop_reference(Kind kind, std::uint64_t name) {
  const Locked locked(mutex_);
  Counted* counted = table_of(kind).find(name);
  if (counted == nullptr) return {};
  if (--counted->references > 0) return {.known = true};
  const Charge charge = counted->charge;
  table_of(kind).take(name);
  return {.known = true, .last_charge = charge};
}

void Holdings::undo_drop(Kind kind, std::uint64_t name, const Dropped& dropped) {
  if (dropped.last_charge.pages != 0) {
    static_cast<void>(add_counted(kind, name, dropped.last_charge));
  } else if (dropped.known) {
    add_reference(kind, name);
  }
}

void Holdings::add_mapping(std::uint64_t address, std::uint64_t handle) {
  const Locked locked(mutex_);
  if (std::uint64_t* mapped = mappings_.find_or_add(address)) *mapped = handle;
}

std::optional<std::uint64_t> Holdings::take_mapping(std::uint64_t address) {
  const Locked locked(mutex_);
  return mappings_.take(address);
}

void Holdings::after_fork_in_child() {
  blocks_.clear();
  handles_.clear();
  pools_.clear();
  mappings_.clear();
  mutex_.unlock();
}

}  // namespace vnpu::limiter
