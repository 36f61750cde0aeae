// vnpu-workload LIBRARY: uses an NPU through the host's own CANN, for `vnpuctl doctor --exercise`.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "abi/cann.hpp"
#include "cli/workload/cann_call.hpp"
#include "cli/workload/kernel_loop.hpp"
#include "cli/workload/protocol.hpp"
#include "cli/workload/shown_totals.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/process.hpp"

namespace vnpu::workload {
namespace {

cann::Status take(Step step) {
  void* block = nullptr;
  const cann::PhysicalMemProp pages{.attribute = cann::memory_hbm_huge, .location = cann::Location::device};
  const auto then_open = [](cann::Status status) {
    return status == cann::ok ? VNPU_CALL(aclrtSetDevice, 0) : status;
  };
  switch (step) {
    case Step::open:
      return then_open(VNPU_CALL(aclInit, nullptr));
    case Step::excess:
      return VNPU_CALL(aclrtMalloc, &block, limit_bytes + block_bytes, cann::huge_first);
    case Step::plain:
      return VNPU_CALL(aclrtMalloc, &block, block_bytes, cann::huge_first);
    case Step::dvpp:
      return VNPU_CALL(acldvppMalloc, &block, block_bytes);
    case Step::physical:
      return VNPU_CALL(aclrtMallocPhysical, &block, block_bytes, &pages, 0U);
    case Step::reset:
      return then_open(VNPU_CALL(aclrtResetDevice, 0));
    case Step::warm_up:
    case Step::compute:
    case Step::npu_smi:
    case Step::dcmi_by_handle:
      return cann::ok;
  }
  return cann::invalid_parameter;
}

void load(const std::string& library) {
  if (::dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
    throw Error("cannot load CANN", ::dlerror(), "name a whole install with --cann");
  (void)::dlopen("libacl_dvpp.so", RTLD_NOW | RTLD_GLOBAL);
}

void serve(int channel, const std::string& library) {
  KernelLoop kernels;
  for (Step step{}; ::read(channel, &step, sizeof step) == sizeof step;) {
    if (step == Step::open) load(library);
    if (step == Step::warm_up || step == Step::compute) {
      const auto [status, launches, microseconds] =
          kernels.run_for(std::chrono::milliseconds(step == Step::compute ? 1000 : 100));
      write_all(channel,
                fmt::format("{} {} {}\n", static_cast<std::uint32_t>(status), launches, microseconds),
                "the answer");
      continue;
    }
    const cann::Status status = take(step);
    std::size_t free = 0;
    std::size_t total = 0;
    (void)VNPU_CALL(aclrtGetMemInfo, cann::memory_hbm, &free, &total);
    if (step == Step::npu_smi) total = total_in_npu_smi();
    if (step == Step::dcmi_by_handle) total = total_in_dcmi_by_handle();
    write_all(channel, fmt::format("{} {} {}\n", static_cast<std::uint32_t>(status), free, total),
              "the answer");
  }
}

}  // namespace
}  // namespace vnpu::workload

int main(int argc, char** argv) {
  if (argc != 2) {
    (void)std::fputs("vnpu-workload is started by 'vnpuctl doctor --exercise'\n", stderr);
    return 2;
  }
  // CANN may print.
  const int channel = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  try {
    vnpu::silence_standard_streams();
    vnpu::workload::serve(channel, argv[1]);
  } catch (const std::exception& error) {
    ::dprintf(channel, "%s\n", error.what());
  }
  // Nothing is freed first: that the driver does so is among the things to try.
  ::_exit(0);
}
