#pragma once

#include <vector>

#include "cli/doctor/child.hpp"
#include "core/host/handles.hpp"

namespace vnpu::doctor {

// What the driver takes for a container: an unprivileged mount namespace whose /dev has only these devices.
void enter_guest_namespace(const HostHandles& host, const std::vector<int>& devices);

// A helper in such a namespace. It opens the devices through DCMI, and has them until it goes out of scope.
class Guest {
 public:
  Guest(const HostHandles& host, const std::vector<int>& devices);

  [[nodiscard]] bool got_in() const { return answer_.starts_with("saw "); }
  // "saw 0=4 1=5", as logic id and physical id, or the error.
  [[nodiscard]] const std::string& answer() const { return answer_; }

 private:
  Child child_;
  std::string answer_;
};

}  // namespace vnpu::doctor
