#pragma once

#include <string>

#include "cli/doctor/child.hpp"
#include "cli/doctor/report.hpp"
#include "core/host/handles.hpp"

namespace vnpu::doctor {

// This class switches an idle chip's share mode for a trial. A helper process puts the mode back, also if
// this process is killed.
class BorrowedShareMode {
 public:
  BorrowedShareMode(const HostHandles& host, int chip, bool was_shared);

  // Returns the driver's refusal, or nothing on success.
  [[nodiscard]] std::optional<std::string> set(bool shared) const;
  // Waits until the mode is back, and reports the outcome under the given check.
  void restore(const char* check, Report& report);

 private:
  const HostHandles& host_;
  int chip_;
  bool was_shared_;
  Child restorer_;
};

}  // namespace vnpu::doctor
