#pragma once

#include <memory>

#include "cli/observe/survey.hpp"
#include "core/start/this_host.hpp"

namespace vnpu {

// Surveys this host again and again. It keeps the driver's child, which is slow to start, until that fails.
class Surveyor {
 public:
  Surveyor(Config config, ReadingScope scope) : config_(std::move(config)), scope_(scope) {}

  [[nodiscard]] Survey look();
  // The driver that the last look has used.
  [[nodiscard]] Driver& driver() { return machine_->driver; }

 private:
  void start_driver();

  Config config_;
  ReadingScope scope_;
  ForkedReader reader_;
  std::unique_ptr<ThisHost> machine_;
  std::optional<Process> worker_;
  bool failed_ = false;
};

}  // namespace vnpu
