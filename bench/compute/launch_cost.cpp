// Prints the processor time in nanoseconds that the compute library adds to a launch, for a weighted
// container with the given number of idle neighbours. The runtime behind it does nothing. It needs root.
//
//     launch-cost NEIGHBOURS

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <thread>

#include "bench/allocation/no_cost_stack.hpp"
#include "bench/compute/private_host.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu::model {
namespace {

double nanoseconds_for_each(decltype(cann::rtKernelLaunchEx)* launch) {
  constexpr int launches = 200'000;
  int stream = 0;
  int failures = 0;
  const std::clock_t start = std::clock();
  for (int index = 0; index < launches; ++index) failures |= launch(nullptr, 0, 0, &stream);
  if (failures != 0) throw Error("cannot time launches", "one was refused", "see the line above");
  return 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / launches;
}

double added_to_a_launch(std::uint64_t neighbours) {
  const PrivateHost host;
  std::string root;
  for (std::uint64_t index = 0; index <= neighbours; ++index)
    root = PrivateHost::create_root(std::to_string(index), {{.weight = default_weight}});
  if (::chroot(root.c_str()) != 0) throw os_error("enter", root);
  // Atomic steps can be cheaper in a process that never had a second thread, and no NPU program is like that.
  std::thread([] {}).join();
  std::vector<double> rounds(15);
  for (double& added : rounds)
    added = nanoseconds_for_each(cann::rtKernelLaunchEx) -
            nanoseconds_for_each(bench::bare_entry_points().launch);
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2];
}

}  // namespace
}  // namespace vnpu::model

int main(int argc, char** argv) {
  try {
    const auto neighbours = vnpu::parse_unsigned(argc == 2 ? argv[1] : "");
    if (!neighbours)
      throw vnpu::Error("cannot start", "the number of neighbours is missing", "try 'launch-cost 1'");
    fmt::print("{:.1f}\n", vnpu::model::added_to_a_launch(*neighbours));
    return 0;
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "launch-cost: %s\n", vnpu::error_line(error).c_str());
    return 1;
  }
}
