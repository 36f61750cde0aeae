// The parts of npu-demo, a workload that uses AscendCL as a framework does.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "abi/cann.hpp"

namespace vnpu::demo {

using Words = std::deque<std::string>;

// Prints one line and exits 2.
[[noreturn]] void refuse_word(const std::string& word, const char* wanted);
// Prints one line and exits 1, unless the status is success.
void require(cann::Status status, const std::string& step);

[[nodiscard]] std::string take_word(Words& words);
[[nodiscard]] std::int64_t parse_count(const std::string& word, std::int64_t least);
// "6Gi", "512M", "4096B". A bare number is MiB.
[[nodiscard]] std::uint64_t parse_size(const std::string& word);
// "50us", "20ms", "1.5s". A bare number is seconds.
[[nodiscard]] std::int64_t parse_nanoseconds(const std::string& word);
[[nodiscard]] std::string size_text(std::uint64_t bytes);

// One way to get and return device memory.
struct Route {
  const char* name;
  cann::Status (*take)(void** block, std::size_t size, std::uint32_t device);
  cann::Status (*give_back)(void* block);
};
[[nodiscard]] const Route& parse_route(const std::string& word);

struct Workload {
  std::int64_t kernel_ns = 50'000;
  std::int64_t duration_ns = 1'000'000'000;
  std::int64_t graph_kernels = 0;  // 0 launches the kernels one by one.
  std::int64_t batch = 0;          // Launches between two waits; 0 for about 100 ms of work.
  std::int64_t launches = 0;       // If set, it replaces the duration.
  std::string entry = "aclrtLaunchKernel";
};
[[nodiscard]] Workload parse_workload(Words& words);
void run_workload(const Workload& workload);

// A model that works in steps, each of which ends with a wait for its result.
struct SteppedModel {
  std::int64_t kernel_ns = 100'000;
  std::int64_t kernels = 200;  // In one step.
  std::int64_t steps = 16;
  std::int64_t layers = 4;    // Each has one graph update or one collective.
  std::int64_t pause_ns = 0;  // Before a step. It delays the second rank only, and varies for requests.
  bool as_graph = true;
};
[[nodiscard]] SteppedModel parse_model(const std::string& step, Words& words);
void run_decode_loop(const SteppedModel& model);
void run_two_ranks(const SteppedModel& model);
void serve_requests(const SteppedModel& model);

}  // namespace vnpu::demo
