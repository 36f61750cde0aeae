#pragma once

#include <map>
#include <string>

#include "cli/observe/survey.hpp"

namespace vnpu {

// Reports containers that are above their limit or have lost their limiter, and kills the former if told to.
class Enforcer {
 public:
  explicit Enforcer(bool kills) : may_kill_(kills) {}

  void review(const Survey& survey);
  [[nodiscard]] std::size_t kills() const { return kills_; }

 private:
  struct History {
    int readings_over = 0;  // This counts readings in a row.
    bool preloads_limiter = true;
    bool files_hang = false;
  };

  // Returns the new number of readings in a row that were above the limit.
  int check_memory(const Holding& holding, int readings_over);

  bool may_kill_;
  std::size_t kills_ = 0;
  std::map<std::string, History> histories_;  // The key is the id of a lease.
};

// Kills that very process, or nothing if its pid has gone to another. Returns whether it did.
[[nodiscard]] bool kill_verified(const Process& process);

}  // namespace vnpu
