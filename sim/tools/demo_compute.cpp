#include <algorithm>
#include <cstdio>
#include <map>

#include "sim/cann/kernel.hpp"
#include "sim/protocol.hpp"
#include "sim/tools/demo_steps.hpp"

namespace vnpu::demo {
namespace {

using cann::Stream;
using Launcher = cann::Status (*)(sim::Kernel*, Stream);

constexpr std::size_t args_size = sizeof(sim::Kernel);

const std::map<std::string, Launcher>& launchers() {
  static const std::map<std::string, Launcher> by_name{
      {"aclrtLaunchKernel",
       [](sim::Kernel* kernel, Stream stream) {
         return cann::aclrtLaunchKernel(nullptr, 1, kernel, args_size, stream);
       }},
      {"aclrtLaunchKernelV2",
       [](sim::Kernel* kernel, Stream stream) {
         return cann::aclrtLaunchKernelV2(nullptr, 1, kernel, args_size, nullptr, stream);
       }},
      {"aclrtLaunchKernelWithConfig",
       [](sim::Kernel* kernel, Stream stream) {
         return cann::aclrtLaunchKernelWithConfig(nullptr, 1, stream, nullptr, kernel, nullptr);
       }},
      {"aclrtLaunchKernelWithHostArgs", [](sim::Kernel* kernel, Stream stream) {
         return cann::aclrtLaunchKernelWithHostArgs(nullptr, 1, stream, nullptr, kernel, args_size, nullptr,
                                                    0);
       }}};
  return by_name;
}

cann::Model capture_graph(const Workload& workload, Stream stream) {
  sim::Kernel kernel{workload.kernel_ns};
  cann::Model graph = nullptr;
  require(cann::aclmdlRICaptureBegin(stream, 0), "compute");
  for (std::int64_t i = 0; i < workload.graph_kernels; ++i)
    require(launchers().at(workload.entry)(&kernel, stream), "compute");
  require(cann::aclmdlRICaptureEnd(stream, &graph), "compute");
  return graph;
}

// Returns the number of launches.
std::int64_t keep_launching(const Workload& workload, Stream stream, cann::Model graph) {
  const std::int64_t launch_ns = workload.kernel_ns * std::max<std::int64_t>(workload.graph_kernels, 1);
  const std::int64_t batch =
      workload.batch != 0 ? workload.batch : 100'000'000 / std::max<std::int64_t>(launch_ns, 1) + 1;
  const Launcher launcher = launchers().at(workload.entry);
  const std::int64_t end = sim::monotonic_ns() + workload.duration_ns;
  sim::Kernel kernel{workload.kernel_ns};
  std::int64_t launched = 0;
  while (workload.launches != 0 ? launched < workload.launches : sim::monotonic_ns() < end) {
    const cann::Status status =
        graph != nullptr ? cann::aclmdlRIExecuteAsync(graph, stream) : launcher(&kernel, stream);
    if (status != cann::ok) require(status, "compute");
    if (++launched % batch == 0) require(cann::aclrtSynchronizeStream(stream), "compute");
  }
  require(cann::aclrtSynchronizeStream(stream), "compute");
  return launched;
}

void set_option(Workload& workload, const std::string& word) {
  const std::string key = word.substr(0, word.find('='));
  const std::string value = word.substr(key.size() + 1);
  if (key == "kernel") {
    workload.kernel_ns = parse_nanoseconds(value);
  } else if (key == "for") {
    workload.duration_ns = parse_nanoseconds(value);
  } else if (key == "graph") {
    workload.graph_kernels = parse_count(value, 1);
  } else if (key == "batch") {
    workload.batch = parse_count(value, 1);
  } else if (key == "launches") {
    workload.launches = parse_count(value, 1);
  } else if (key == "entry" && launchers().contains(value)) {
    workload.entry = value;
  } else {
    refuse_word(
        word,
        "kernel=, for=, launches=, graph=, batch= or entry=aclrtLaunchKernel[V2|WithConfig|WithHostArgs]");
  }
}

}  // namespace

Workload parse_workload(Words& words) {
  Workload workload;
  while (!words.empty() && words.front().find('=') != std::string::npos)
    set_option(workload, take_word(words));
  return workload;
}

void run_workload(const Workload& workload) {
  Stream stream = nullptr;
  require(cann::aclrtCreateStream(&stream), "compute");
  cann::Model graph = workload.graph_kernels != 0 ? capture_graph(workload, stream) : nullptr;
  const std::int64_t start = sim::monotonic_ns();
  const std::int64_t kernels =
      keep_launching(workload, stream, graph) * std::max<std::int64_t>(workload.graph_kernels, 1);
  const auto elapsed_ns = static_cast<double>(sim::monotonic_ns() - start);
  if (graph != nullptr) require(cann::aclmdlRIDestroy(graph), "compute");
  require(cann::aclrtDestroyStream(stream), "compute");
  std::printf("compute: %ld kernels in %.2f s, %.1f%% of the chip's time\n", kernels, elapsed_ns / 1e9,
              100 * static_cast<double>(kernels) * static_cast<double>(workload.kernel_ns) / elapsed_ns);
}

}  // namespace vnpu::demo
