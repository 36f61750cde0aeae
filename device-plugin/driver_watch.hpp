#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "core/host/handles.hpp"
#include "core/host/snapshot.hpp"

namespace vnpu::plugin {

// Asks the driver about the chips again and again. It has a thread to itself, so that a hung driver holds up
// nothing else.
class DriverWatch {
 public:
  [[noreturn]] void run();

  // What the driver last said, or nothing before its first answer. A chip that did not answer has no state.
  [[nodiscard]] std::optional<DriverFacts> facts() const;

 private:
  void read_chips(const Config& config, Driver& driver, const std::vector<int>& chips);
  void publish();

  DriverFacts reading_;  // Only the watching thread uses this.
  mutable std::mutex mutex_;
  std::optional<DriverFacts> published_;
};

}  // namespace vnpu::plugin
