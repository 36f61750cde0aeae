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

// This runs vnpu-workload as a guest of some chips, under the limits that a container would have.
class Workload {
 public:
  struct Answer {
    int status = 0;  // CANN's.
    std::uint64_t used_bytes = 0;
    std::uint64_t total_bytes = 0;
  };

  struct Rate {
    int status = 0;
    double seconds = 0;
    double per_second = 0;  // This counts launches.
  };

  // The workload gets the lease's devices and limits. With a cap or weight, the lease must hold its slots.
  Workload(const HostHandles& host, const Lease& lease, const std::string& cann_library);

  // These throw if the program ends or hangs.
  Answer take(workload::Step step);
  void begin(workload::Step step) { child_.tell(static_cast<char>(step)); }
  [[nodiscard]] Rate await_rate();
  [[nodiscard]] int pid() const { return child_.pid(); }

 private:
  [[nodiscard]] std::vector<std::uint64_t> read_numbers();

  Child child_;
  std::chrono::seconds timeout_;
};

}  // namespace vnpu::doctor
