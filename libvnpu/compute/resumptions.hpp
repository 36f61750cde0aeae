#pragma once

#include <array>
#include <cstdint>

#include "abi/device_directory.hpp"
#include "libvnpu/compute/clock.hpp"

namespace vnpu::limiter {

// This names one stream among all those of a container's processes, well enough to tell it from the others.
struct StreamTag {
  std::uint32_t chip = 0;  // This is the chip's account number.
  std::uint32_t number = 0;
};

// These are the parts of a batch's time that may have been a wait for another stream of the same container.
struct OwnDelays {
  Nanos other_chip = 0;  // A rank on another chip began its work this much later.
  Nanos same_chip = 0;   // We held a launch for this chip back until then.
};

// This records when the streams of a container last went back to work. All its processes share it. A launch
// that we delay must not make the work that depends on it look longer, or each delay would cause a greater
// one.
class Resumptions {
 public:
  [[nodiscard]] StreamTag new_tag(std::uint32_t chip);
  void note(StreamTag stream, Nanos time, bool was_held_back);
  [[nodiscard]] OwnDelays delays_within(StreamTag stream, Interval interval) const;

 private:
  SharedWord next_number_;
  SharedWord next_entry_;
  std::array<SharedWord, 64> entries_;
};

}  // namespace vnpu::limiter
