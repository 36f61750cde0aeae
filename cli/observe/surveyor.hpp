#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "cli/observe/survey.hpp"
#include "core/host/handles.hpp"

namespace vnpu {

// Surveys this host, once or again and again. It keeps the driver's child, which is slow to start, and goes
// on without a chip that does not answer.
class Surveyor {
 public:
  explicit Surveyor(const Config& config, ReadingScope scope = ReadingScope::usage);

  // With `only`, the driver is asked about no other chips, so none of those can hold the survey up.
  [[nodiscard]] Survey look(const std::optional<std::vector<int>>& only = std::nullopt);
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
  void read_chips(const std::optional<std::vector<int>>& only, Survey& survey);
  void note_hang(int chip, const Error& error);

  ThisHost machine_;
  ReadingScope scope_;
  ForkedReader reader_;
  std::vector<int> chips_with_nodes_;
  std::vector<int> listed_chips_;
  Clock::time_point last_restart_ = Clock::now();
  std::map<int, HungChip> hung_;
};

}  // namespace vnpu
