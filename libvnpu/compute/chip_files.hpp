#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "abi/sharing_format.hpp"
#include "libvnpu/common/fault.hpp"
#include "libvnpu/compute/turn_rules.hpp"

namespace vnpu::limiter {

// This is a process's access to the files of one shared chip. Any thread may use it once it is open.
//
// A neighbour can truncate its page, and a program can replace our SIGBUS handler. So neighbours' pages are
// copied with pread and never touched through a mapping. The class has no destructor, since other threads may
// launch while the process exits.
class ChipFiles {
 public:
  using OwnPage = sharing_v1::Page<sharing_v1::MappedWord>;

  // If the container has no slot on this chip, there is no fault and the files stay closed.
  [[nodiscard]] Fault open(std::uint32_t device);
  [[nodiscard]] bool is_open() const { return own_page_ != nullptr; }
  [[nodiscard]] OwnPage& own_page() const { return *own_page_; }

  // On a quiet chip, only the pages of higher priorities are read, and the other neighbours count as idle.
  void take_survey(Survey& survey, bool is_quiet);
  // Returns the device time that the surveyed neighbours took within the interval.
  [[nodiscard]] Nanos neighbours_work_within(const Survey& survey, Interval interval);
  // Returns early when the neighbour announces a change.
  void sleep_on(const Standing& neighbour, Nanos until);

 private:
  struct Neighbour {
    std::atomic<int> descriptor_plus_one = 0;
    std::atomic<void*> mapping = nullptr;
  };

  [[nodiscard]] int descriptor_of(std::uint32_t slot);
  [[nodiscard]] bool read_page(std::uint32_t slot, std::size_t offset, void* copy, std::size_t size);
  void forget_descriptor_if_lost(std::uint32_t slot);

  std::uint32_t device_ = 0;
  std::uint32_t own_slot_ = 0;
  const sharing_v1::Policy<sharing_v1::MappedWord>* policy_ = nullptr;
  OwnPage* own_page_ = nullptr;
  std::array<Neighbour, sharing_v1::max_slots> neighbours_{};
};

}  // namespace vnpu::limiter
