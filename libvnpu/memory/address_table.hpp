#pragma once

#include <sys/mman.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace vnpu::limiter {

// A hash table from addresses or handles to small values. It takes its memory from the kernel, since the
// program's allocator may be in any state around a fork. No destructor: threads outlive exit handlers.
template <typename Value>
class AddressTable {
 public:
  [[nodiscard]] Value* find(std::uint64_t key) {
    if (entries_.empty()) return nullptr;
    Entry& entry = entries_[place_of(key)];
    return entry.is_vacant() ? nullptr : &entry.value;
  }

  // The key's value, zeroed if it is new. Null without memory, and for the one key that marks a vacancy.
  [[nodiscard]] Value* find_or_add(std::uint64_t key) {
    if (key == UINT64_MAX || (count_ >= entries_.size() / 2 && !grow())) return nullptr;
    Entry& entry = entries_[place_of(key)];
    if (entry.is_vacant()) {
      entry = {~key, Value{}};
      ++count_;
    }
    return &entry.value;
  }

  std::optional<Value> take(std::uint64_t key) {
    if (entries_.empty()) return std::nullopt;
    const std::size_t place = place_of(key);
    if (entries_[place].is_vacant()) return std::nullopt;
    const Value value = entries_[place].value;
    vacate(place);
    return value;
  }

  template <typename Predicate>
  void remove_if(Predicate predicate) {
    for (std::size_t place = 0; place < entries_.size(); ++place) {
      while (!entries_[place].is_vacant() && predicate(entries_[place].value)) vacate(place);
    }
  }

  void clear() {
    if (!entries_.empty()) munmap(entries_.data(), entries_.size_bytes());
    *this = {};
  }

 private:
  struct Entry {
    std::uint64_t inverted_key;  // So that fresh pages are all vacant.
    Value value;

    [[nodiscard]] bool is_vacant() const { return inverted_key == 0; }
  };

  [[nodiscard]] std::size_t wrap(std::size_t place) const { return place & (entries_.size() - 1); }

  // The high bits of a product: addresses are aligned, so their own low bits say nothing.
  [[nodiscard]] std::size_t home_of(std::uint64_t key) const {
    constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
    const std::uint64_t mixed = key * golden_ratio;
    return ((mixed ^ (mixed >> 32)) * golden_ratio) >> (64 - std::countr_zero(entries_.size()));
  }

  [[nodiscard]] std::size_t place_of(std::uint64_t key) const {
    std::size_t place = home_of(key);
    while (!entries_[place].is_vacant() && entries_[place].inverted_key != ~key) place = wrap(place + 1);
    return place;
  }

  // Moves later entries up rather than leave a marker, so that a long life does not slow the table down.
  void vacate(std::size_t hole) {
    for (std::size_t next = wrap(hole + 1); !entries_[next].is_vacant(); next = wrap(next + 1)) {
      if (wrap(next - home_of(~entries_[next].inverted_key)) < wrap(next - hole)) continue;
      entries_[hole] = entries_[next];
      hole = next;
    }
    entries_[hole].inverted_key = 0;
    --count_;
  }

  bool grow() {
    const std::size_t size = entries_.empty() ? 256 : entries_.size() * 2;
    void* memory =
        mmap(nullptr, size * sizeof(Entry), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return false;
    madvise(memory, size * sizeof(Entry), MADV_HUGEPAGE);
    const std::span<Entry> old = entries_;
    entries_ = {static_cast<Entry*>(memory), size};
    for (const Entry& entry : old) {
      if (!entry.is_vacant()) entries_[place_of(~entry.inverted_key)] = entry;
    }
    if (!old.empty()) munmap(old.data(), old.size_bytes());
    return true;
  }

  std::span<Entry> entries_;
  std::size_t count_ = 0;
};

}  // namespace vnpu::limiter
