#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "cli/observe/survey.hpp"
#include "core/host/handles.hpp"

namespace vnpu {

// Surveys this host again and again. It keeps the driver's child, which is slow to start, and goes on without
// a chip that does not answer.
class Surveyor {
 public:
  Surveyor(const Config& config, ReadingScope scope) : machine_(config), scope_(scope) {}

  [[nodiscard]] Survey look();
  [[nodiscard]] HostHandles& host() { return machine_.host; }

 private:
  using Clock = std::chrono::steady_clock;

  // Each attempt on a hung chip costs the driver's whole timeout, so the attempts get rarer.
  struct HungChip {
    Error error;
    Clock::duration pause;
    Clock::time_point next_attempt;
  };

  void look_for_late_chips();
  void read_chips(Survey& survey);
  void note_hang(int chip, const Error& error);

  ThisHost machine_;
  ReadingScope scope_;
  ForkedReader reader_;
  std::vector<int> chips_with_nodes_;
  std::vector<int> listed_chips_;
  Clock::time_point last_restart_;
  std::map<int, HungChip> hung_;
};

}  // namespace vnpu
