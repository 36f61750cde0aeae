// vnpu-hook ties a lease to its container and ends it. With no shim, it also gives the container its NPUs.
#include <cstdio>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/start/refused_starts.hpp"
#include "hook/confinement.hpp"
#include "hook/stages.hpp"

namespace {

constexpr const char* usage = R"(Usage: vnpu-hook prestart|poststop [--lease ID]

vnpu-hook is the OCI hook of vnpu-runtime, which gives Ascend NPUs to containers. An OCI runtime such as runc
runs it with the container's state on standard input.

  prestart     give the container the NPUs that its variables or annotations ask for
  poststop     free them
  --lease ID   vnpu-runtime has granted them: only tie that lease to the container, or end it

'vnpuctl doctor' checks this host, and 'man vnpu-hook' describes how to install the hook.
)";

void run_stage(vnpu::hook::Invocation& call) {
  using namespace vnpu::hook;
  if (call.stage == Stage::prestart && call.lease.empty()) {
    give_npus(call);
  } else if (call.stage == Stage::prestart) {
    tie_to_container(call);
  } else if (call.lease.empty()) {
    end_leases_of_container(call);
  } else {
    end_lease(call);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace vnpu;
  using namespace vnpu::hook;
  Invocation call;
  try {
    call = parse_invocation({argv + std::min(argc, 1), argv + argc});
    if (call.stage == Stage::help) return std::fputs(usage, stdout) < 0 ? 1 : 0;
    if (call.stage == Stage::version) return std::puts("vnpu-hook version " VNPU_VERSION) < 0 ? 1 : 0;
    forget_caller();
    run_stage(call);
    return 0;
  } catch (const std::exception& error) {
    // crun shows only a hook's exit status, so the log must have the line too.
    const std::string line = error_line(error);
    if (call.stage != Stage::help) log(LogLevel::error, call.label(), line);
    (void)std::fprintf(stderr, "vnpu-hook: %s\n", line.c_str());
    if (call.stage == Stage::prestart) record_refused_start(call.state.id, call.state.bundle, error);
    // A delete must go through. The next NPU start or gc frees what is left.
    return call.stage == Stage::poststop ? 0 : 1;
  }
}
