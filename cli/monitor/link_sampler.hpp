#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "core/config/config.hpp"
#include "core/driver/readings.hpp"

namespace vnpu {

struct ChipLinkReadings {
  ChipCounters counters;
  ChipBandwidth bandwidth;
};

using LinkReadings = std::map<int, ChipLinkReadings>;  // The key is the chip's id.

// Reads the chips' error counters and link rates once a minute. That takes half a second for each chip, so it
// has a thread and a driver's child of its own, and never holds up the other readings.
class LinkSampler {
 public:
  explicit LinkSampler(const Config& config);
  LinkSampler(const LinkSampler&) = delete;
  LinkSampler& operator=(const LinkSampler&) = delete;
  ~LinkSampler();

  // Returns the latest readings, and has these chips read from now on. This never waits for the driver.
  [[nodiscard]] LinkReadings latest(const std::vector<int>& chips);

 private:
  void run(const Config& config);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<int> chips_;
  LinkReadings readings_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace vnpu
