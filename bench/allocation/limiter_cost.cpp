// Prints what the limiters add to an allocation and to a launch. Needs root, to give them a /.vnpu.
//
//     limiter-cost [--json | WORK]

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "abi/container_layout.hpp"
#include "abi/live_limits_format.hpp"
#include "bench/allocation/no_cost_stack.hpp"

namespace vnpu::bench {
namespace {

constexpr int rounds = 9;
constexpr int max_processes = 64;

struct Scenario {
  const char* name;
  int processes = 1;
  // Each operation frees the oldest of this many blocks and allocates a new one. With none, it is a launch.
  std::size_t live_blocks = 0;
  int operations = 200'000;
};

constexpr std::array scenarios = {Scenario{.name = "allocation", .live_blocks = 1},
                                  Scenario{.name = "allocation-64-processes",
                                           .processes = max_processes,
                                           .live_blocks = 1,
                                           .operations = 50'000},
                                  Scenario{.name = "allocation-1000-live", .live_blocks = 1000},
                                  Scenario{.name = "allocation-1000000-live", .live_blocks = 1'000'000},
                                  Scenario{.name = "launch"}};

// Nanoseconds for one operation.
struct Cost {
  double bare = 0;
  double limited = 0;
};

struct SharedResults {
  pthread_barrier_t everyone;
  std::array<std::array<Cost, rounds>, max_processes> costs;
};

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "limiter-cost: %s\n", what);
  _exit(1);
}

// Processor time, so that waiting for a core does not count.
double cpu_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

class Workload {
 public:
  Workload(const Scenario& scenario, EntryPoints calls) : calls_(calls), blocks_(scenario.live_blocks) {
    for (void*& block : blocks_) failures_ |= allocate(block);
  }

  double time_each_of(int operations) {
    const double start = cpu_nanoseconds();
    for (int index = 0; index < operations; ++index) failures_ |= blocks_.empty() ? launch() : renew_oldest();
    const double elapsed = cpu_nanoseconds() - start;
    require(failures_ == 0, "a call was refused");
    return elapsed / operations;
  }

 private:
  int launch() { return calls_.launch(nullptr, 0, 0, this); }

  int allocate(void*& block) const {
    return calls_.allocate(&block, 4096, hal::flag::make(0, hal::flag::Kind::device));
  }

  int renew_oldest() {
    if (++oldest_ == blocks_.size()) oldest_ = 0;
    const int status = calls_.free(blocks_[oldest_]);
    return status | allocate(blocks_[oldest_]);
  }

  EntryPoints calls_;
  std::vector<void*> blocks_;
  std::size_t oldest_ = 0;
  int failures_ = 0;
};

[[noreturn]] void measure_in_container(const Scenario& scenario, const std::string& root,
                                       SharedResults& shared, int process) {
  require(chroot(root.c_str()) == 0, "cannot enter a root folder; run it as root");
  // Locks are cheaper in a process that never had a second thread, which is true of no NPU program.
  std::thread([] {}).join();
  Workload bare(scenario, bare_entry_points());
  Workload limited(scenario, {hal::halMemAlloc, hal::halMemFree, cann::rtKernelLaunchEx});
  pthread_barrier_wait(&shared.everyone);
  for (Cost& cost : shared.costs.at(process)) {
    cost = {bare.time_each_of(scenario.operations), limited.time_each_of(scenario.operations)};
  }
  pthread_barrier_wait(&shared.everyone);
  _exit(0);
}

// The median round of all processes.
Cost median_of(const SharedResults& shared, int processes) {
  std::vector<Cost> costs;
  for (int process = 0; process < processes; ++process) {
    costs.insert(costs.end(), shared.costs.at(process).begin(), shared.costs.at(process).end());
  }
  std::ranges::sort(costs, {}, [](const Cost& cost) { return cost.limited - cost.bare; });
  return costs[costs.size() / 2];
}

bool measure(const Scenario& scenario, const std::string& root, SharedResults& shared) {
  pthread_barrierattr_t between_processes;
  pthread_barrierattr_init(&between_processes);
  pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared.everyone, &between_processes, scenario.processes);
  for (int process = 0; process < scenario.processes; ++process) {
    if (fork() == 0) measure_in_container(scenario, root, shared, process);
  }
  bool succeeded = true;
  for (int status = 0; wait(&status) > 0;) succeeded &= status == 0;
  return succeeded;
}

std::string make_root() {
  std::string root = std::filesystem::temp_directory_path() / "limiter-cost-XXXXXX";
  require(mkdtemp(root.data()) != nullptr, "cannot make a temporary folder");
  std::filesystem::create_directories(root + container_layout::ledger_folder);
  std::ofstream(root + container_layout::limits_file)
      << container_layout::limits_header << "\ndevice 0 8589934592 25\n";
  limiter::live_limits_v1::Page page;
  page.initialise(std::array{limiter::DeviceLimit{.memory_bytes = 8589934592, .compute_percent = 25}});
  std::ofstream(root + container_layout::live_limits_file)
      .write(reinterpret_cast<const char*>(&page), sizeof page);
  return root;
}

void print(const Scenario& scenario, Cost cost, bool is_first, bool as_json) {
  if (as_json) {
    std::printf(R"(%s{"work": "%s", "bare_ns": %.1f, "limited_ns": %.1f, "extra_ns": %.1f}%s)",
                is_first ? "[" : " ", scenario.name, cost.bare, cost.limited, cost.limited - cost.bare,
                &scenario == &scenarios.back() ? "]\n" : ",\n");
    return;
  }
  if (is_first) std::printf("%-26s %10s %10s %10s\n", "WORK", "BARE NS", "LIMITED NS", "EXTRA NS");
  std::printf("%-26s %10.1f %10.1f %10.1f\n", scenario.name, cost.bare, cost.limited,
              cost.limited - cost.bare);
}

int run(std::span<const Scenario> chosen, bool as_json) {
  void* memory =
      mmap(nullptr, sizeof(SharedResults), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "out of memory");
  auto& shared = *new (memory) SharedResults{};
  const std::string root = make_root();
  const bool succeeded = std::ranges::all_of(chosen, [&](const Scenario& scenario) {
    if (!measure(scenario, root, shared)) return false;
    print(scenario, median_of(shared, scenario.processes), &scenario == chosen.data(), as_json);
    return true;
  });
  std::filesystem::remove_all(root);
  return succeeded ? 0 : 1;
}

}  // namespace
}  // namespace vnpu::bench

int main(int argc, char** argv) {
  using namespace vnpu::bench;
  const std::string_view argument = argc == 2 ? argv[1] : "";
  if (argc == 1 || argument == "--json") return run(scenarios, argc == 2);
  const auto* named = std::ranges::find(scenarios, argument, &Scenario::name);
  require(named != scenarios.end(), "usage: limiter-cost [--json | WORK]");
  return run({named, 1}, false);
}
