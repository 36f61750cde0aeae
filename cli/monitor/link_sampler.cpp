#include "cli/monitor/link_sampler.hpp"

#include "core/driver/child_driver.hpp"

namespace vnpu {
namespace {

constexpr std::chrono::seconds time_between_link_readings{60};

// A chip that does not answer has no link series until the next round. The main readings report the fault.
ChipLinkReadings sample_links(Driver& driver, int chip) {
  try {
    return {driver.readings(chip, ReadingScope::counters).counters,
            driver.readings(chip, ReadingScope::bandwidth).bandwidth};
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace

LinkSampler::LinkSampler(const Config& config) : thread_(&LinkSampler::run, this, config) {}

LinkSampler::~LinkSampler() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

LinkReadings LinkSampler::latest(const std::vector<int>& chips) {
  const std::lock_guard lock(mutex_);
  chips_ = chips;
  changed_.notify_one();
  return readings_;
}

void LinkSampler::run(const Config& config) {
  ChildDriver driver(config.driver_prefix, config.driver_timeout);
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const std::vector<int> chips = chips_;
    for (const int chip : chips) {
      lock.unlock();
      ChipLinkReadings readings = sample_links(driver, chip);
      lock.lock();
      readings_[chip] = std::move(readings);
      if (stopping_ || chips_ != chips) break;
    }
    if (changed_.wait_for(lock, time_between_link_readings, [&] { return stopping_ || chips_ != chips; })) {
      // The driver's library finds new chips only when it starts.
      lock.unlock();
      driver.restart();
      lock.lock();
    }
  }
}

}  // namespace vnpu
