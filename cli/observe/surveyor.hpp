#pragma once

#include "cli/observe/survey.hpp"
#include "core/host/handles.hpp"

namespace vnpu {

// Surveys this host again and again. It keeps the driver's child, which is slow to start, until that fails.
class Surveyor {
 public:
  Surveyor(const Config& config, ReadingScope scope) : machine_(config), scope_(scope) {}

  [[nodiscard]] Survey look();
  // The driver that the last look has used.
  [[nodiscard]] Driver& driver() { return machine_.driver; }

 private:
  ThisHost machine_;
  ReadingScope scope_;
  ForkedReader reader_;
};

}  // namespace vnpu
