#pragma once

#include <map>
#include <string>

#include "cli/observe/survey.hpp"

namespace vnpu {

// Reports containers that the driver shows above their limit, and kills them if told to.
class Enforcer {
 public:
  explicit Enforcer(bool kills) : may_kill_(kills) {}

  void review(const Survey& survey);
  [[nodiscard]] std::size_t kills() const { return kills_; }

 private:
  bool may_kill_;
  std::size_t kills_ = 0;
  std::map<std::string, int> readings_over_;  // In a row, by lease.
};

// Kills that very process, or nothing if its pid has gone to another. Returns whether it did.
[[nodiscard]] bool kill_verified(const Process& process);

}  // namespace vnpu
