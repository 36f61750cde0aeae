#include <algorithm>

#include "abi/cann.hpp"
#include "cli/doctor/exercise/exercise.hpp"
#include "cli/doctor/exercise/workload.hpp"
#include "core/base/text.hpp"
#include "core/base/waiting.hpp"

namespace vnpu::doctor {
namespace {

using workload::block_bytes;
using workload::limit_bytes;
using workload::Step;

// Opening a device takes memory of its own, which need not be the same each time.
constexpr std::uint64_t leeway = block_bytes / 2;

std::optional<std::uint64_t> drivers_count(const HostHandles& host, int chip, int pid) {
  const std::vector<ProcessMemory> processes = host.driver.readings(chip, ReadingScope::usage).processes;
  const auto found = std::ranges::find(processes, pid, &ProcessMemory::pid);
  return found == processes.end() ? std::nullopt : std::optional(found->bytes);
}

class MemoryTrial {
 public:
  MemoryTrial(const HostHandles& host, const Lease& lease, const std::string& cann_library, Report& report)
      : host_(host), chip_(lease.devices.front().id), report_(report), workload_(host, lease, cann_library) {}

  [[nodiscard]] int pid() const { return workload_.pid(); }

  void run() {
    if (!try_limit()) return;
    const std::uint64_t opened = last_.used_bytes;
    const auto opened_by_driver = drivers_count(host_, chip_, pid());
    try_block(Step::plain, "memory.plain", "aclrtMalloc");
    try_block(Step::dvpp, "memory.dvpp", "acldvppMalloc");
    const bool has_pages = try_block(Step::physical, "memory.physical", "aclrtMallocPhysical");
    compare_counts();
    try_reset(opened, opened_by_driver, has_pages);
  }

 private:
  bool try_limit() {
    last_ = workload_.take(Step::open);
    expect(report_, "memory.open", last_.status == cann::ok, "a limited program opens the chip",
           fmt::format("CANN answered {}", last_.status));
    if (last_.status != cann::ok) return false;
    expect(report_, "memory.total", last_.total_bytes == limit_bytes,
           fmt::format("it sees its limit of {} as the total", format_bytes(limit_bytes)),
           "it sees " + format_bytes(last_.total_bytes));
    report_.note("memory.overhead",
                 fmt::format("opening the chip took {} MiB of that", last_.used_bytes >> 20));
    try_tool(Step::npu_smi, "memory.npu-smi", "npu-smi");
    try_tool(Step::dcmi_by_handle, "memory.dcmi-handle", "a handle of libdcmi.so");
    const int status = workload_.take(Step::excess).status;
    expect(report_, "memory.refused", status == cann::out_of_memory,
           fmt::format("more than the limit is refused with {}", cann::out_of_memory),
           status == cann::ok ? "it was granted" : fmt::format("CANN answered {}", status));
    return status != cann::ok;
  }

  void try_tool(Step step, const char* check, const char* tool) {
    const std::uint64_t total = workload_.take(step).total_bytes;
    if (total == 0) return report_.note(check, fmt::format("{} was not tried: it showed no memory", tool));
    expect(report_, check, total == limit_bytes, fmt::format("{} shows the limit as the total", tool),
           "it shows " + format_bytes(total));
  }

  // Returns whether the block was granted.
  bool try_block(Step step, const char* check, const char* function) {
    const std::uint64_t before = last_.used_bytes;
    last_ = workload_.take(step);
    if (last_.status != cann::ok) {
      report_.note(check, fmt::format("{} was not tried: CANN answered {}", function, last_.status));
      return false;
    }
    expect(report_, check, last_.used_bytes >= before + block_bytes,
           fmt::format("{} counts against the limit", function),
           fmt::format("{} MiB took the count from {} to {} MiB", block_bytes >> 20, before >> 20,
                       last_.used_bytes >> 20));
    return true;
  }

  void compare_counts() {
    if (!host_.driver.readings(chip_, ReadingScope::usage).lists_processes)
      return report_.note("memory.true-cost",
                          "the driver lists no processes, so its own counts were not tried");
    const DeviceHolding holding{.granted = {.memory_limit = limit_bytes}, .pids = {pid()}};
    const auto counted = drivers_count(host_, chip_, pid());
    expect(report_, "memory.true-cost", counted && *counted <= last_.used_bytes + holding.tolerance_bytes(),
           "the driver's count for the program is within the monitor's tolerance of libvnpu's",
           counted ? "it is higher" : "the driver does not list the program");
    if (!counted) return;
    report_.note("memory.counts", fmt::format("libvnpu counts {} MiB, and the driver {} MiB",
                                              last_.used_bytes >> 20, *counted >> 20));
  }

  // libvnpu takes a reset to free all but physical pages.
  void try_reset(std::uint64_t opened, std::optional<std::uint64_t> opened_by_driver, bool has_pages) {
    last_ = workload_.take(Step::reset);
    const std::uint64_t kept = has_pages ? block_bytes : 0;
    expect(report_, "memory.reset", last_.status == cann::ok && last_.used_bytes <= opened + kept + leeway,
           "a device reset gives the program's blocks back to its limit",
           fmt::format("CANN answered {}, and {} MiB still count", last_.status, last_.used_bytes >> 20));
    const auto counted = drivers_count(host_, chip_, pid());
    if (last_.status != cann::ok || !counted || !opened_by_driver) return;
    expect(report_, "memory.reset-frees", *counted <= *opened_by_driver + kept + leeway,
           "the driver has freed them too", fmt::format("it still counts {} MiB", *counted >> 20));
    if (!has_pages) return;
    report_.note("memory.pages", *counted >= *opened_by_driver + leeway
                                     ? "physical pages outlive a reset, as libvnpu assumes"
                                     : "a reset frees physical pages, which libvnpu goes on counting");
  }

  const HostHandles& host_;
  int chip_;
  Report& report_;
  Workload workload_;
  Workload::Answer last_;
};

}  // namespace

void exercise_memory(const HostHandles& host, const std::vector<int>& chips, const std::string& cann_library,
                     Report& report) {
  const Reservation reservation(host, chips);
  report.note("memory.cann", "using " + cann_library);
  int pid = 0;
  {
    Lease limited = reservation.lease();
    for (GrantedDevice& device : limited.devices) device = {.id = device.id, .memory_limit = limit_bytes};
    MemoryTrial trial(host, limited, cann_library, report);
    pid = trial.pid();
    trial.run();
  }
  if (!host.driver.readings(chips.front(), ReadingScope::usage).lists_processes) return;
  expect(report, "memory.exit",
         wait_until(std::chrono::seconds(5), [&] { return !drivers_count(host, chips.front(), pid); }),
         "the driver frees what a program held when it ends", "it still lists the program after 5 s");
}

}  // namespace vnpu::doctor
