#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/doctor/child.hpp"
#include "cli/workload/protocol.hpp"
#include "core/host/handles.hpp"

namespace vnpu::doctor {

// The path of libascendcl.so in the named install of CANN, or else in a usual one beside the driver.
[[nodiscard]] std::optional<std::string> find_cann(const Config& config, const std::string& named);

// vnpu-workload as a guest of these chips, with libvnpu holding it to workload::limit_bytes.
class Workload {
 public:
  struct Answer {
    int status = 0;  // CANN's.
    std::uint64_t used_bytes = 0;
    std::uint64_t total_bytes = 0;
  };

  Workload(const HostHandles& host, const std::vector<int>& chips, const std::string& cann_library);

  // Throws if the program ends or hangs.
  Answer take(workload::Step step);
  [[nodiscard]] int pid() const { return child_.pid(); }

 private:
  Child child_;
  std::chrono::seconds timeout_;
};

}  // namespace vnpu::doctor
