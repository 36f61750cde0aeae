#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

namespace vnpu::limiter {

inline constexpr std::size_t max_devices = 64;

// Anyone in the container can write a shared file, so a reader must expect any value in such a word.
using SharedWord = std::atomic<std::uint64_t>;
static_assert(SharedWord::is_always_lock_free && sizeof(SharedWord) == 8);

// Initialises a word of a new file, unless another process has done so already.
inline void fill_if_blank(SharedWord& word, std::uint64_t value) {
  std::uint64_t blank = 0;
  word.compare_exchange_strong(blank, value);
}

// Gives each device that a container uses an account number, the same in all its processes.
class DeviceDirectory {
 public:
  enum class Lookup { found, damaged, full };

  void initialise() {
    for (SharedWord& entry : entries_) fill_if_blank(entry, vacant);
  }

  [[nodiscard]] Lookup find_or_add(std::uint32_t device, std::size_t& account) {
    for (account = 0; account < max_devices; ++account) {
      std::uint64_t entry = vacant;
      if (entries_[account].compare_exchange_strong(entry, taken | device) || entry == (taken | device)) {
        return Lookup::found;
      }
      if (!device_in(entry)) return Lookup::damaged;
    }
    return Lookup::full;
  }

  [[nodiscard]] std::optional<std::uint32_t> device_of(std::size_t account) const {
    return device_in(entries_[account]);
  }

  [[nodiscard]] bool is_sound() const {
    for (const SharedWord& entry : entries_) {
      if (const std::uint64_t word = entry; word != vacant && !device_in(word)) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint64_t vacant = 0xd1ce'0000'0000'0000;
  static constexpr std::uint64_t taken = 0xd1ce'0001'0000'0000;

  static std::optional<std::uint32_t> device_in(std::uint64_t entry) {
    if (entry >> 32 != taken >> 32) return std::nullopt;
    return static_cast<std::uint32_t>(entry);
  }

  std::array<SharedWord, max_devices> entries_;
};

}  // namespace vnpu::limiter
