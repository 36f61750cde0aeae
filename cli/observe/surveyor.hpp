#pragma once

#include <memory>

#include "cli/observe/survey.hpp"
#include "core/start/this_host.hpp"

namespace vnpu {

// Surveys this host again and again. It keeps the driver's child, which is slow to start, until that fails.
class Surveyor {
 public:
  explicit Surveyor(Config config) : config_(std::move(config)) {}

  [[nodiscard]] Survey look();

 private:
  void start_driver();

  Config config_;
  std::unique_ptr<ThisHost> machine_;
  std::optional<Process> worker_;
  bool failed_ = false;
};

}  // namespace vnpu
