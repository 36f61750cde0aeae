// These programs run on a virtual host. None of them ends by itself.
#pragma once

#include "bench/compute/virtual_process.hpp"

namespace vnpu::model {

// These wait for their results after each 100 ms of work, as npu-demo does.
[[nodiscard]] Program busy_with_kernels(Nanos kernel);
[[nodiscard]] Program busy_with_graphs(Nanos kernel, std::uint32_t kernels);
// Most kernels are short, a tenth take 1 ms, and one in a hundred takes 10 ms, in a random order.
[[nodiscard]] Program busy_with_mixed_kernels();

// The host needs `host_time` for each launch, so the chip waits for it.
[[nodiscard]] Program bound_by_host(Nanos kernel, Nanos host_time);

// This is one step of a model, after which the host waits for the result.
struct Step {
  Nanos kernel = 100 * microsecond;
  std::uint32_t kernels = 200;
  bool as_graph = true;
  Nanos pause = 0;  // The host spends about this long between steps.
  // A rank meets its peers after each of four layers.
  std::uint32_t rank = 0;
  std::uint32_t ranks = 1;
  std::uint32_t job = 0;
};

// Appends the time of each step in milliseconds, without the pause, to `times` if that is given.
[[nodiscard]] Program stepping(Step step, std::vector<double>* times = nullptr);

}  // namespace vnpu::model
