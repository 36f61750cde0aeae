// vnpu-runtime stands in for runc: it applies the plan to a container's spec, then hands over.
#include <unistd.h>

#include "core/base/files.hpp"
#include "core/runtime/find_program.hpp"
#include "runtime-shim/hand_over.hpp"
#include "runtime-shim/report.hpp"
#include "runtime-shim/verbs.hpp"

namespace {

constexpr const char* usage = R"(Usage: vnpu-runtime [runc's options] COMMAND [ARGUMENT...]

vnpu-runtime is an OCI runtime that gives Ascend NPUs to containers. A container engine runs it in place
of runc. It adds the NPUs that a container asks for, and passes every command on to runc or crun.

  sudo vnpuctl configure docker --restart
  docker run --runtime=ascend -e ASCEND_VISIBLE_DEVICES=0 IMAGE npu-smi info

'runc --help' lists the commands and options. 'vnpuctl doctor' checks this host, and 'man vnpu-runtime'
describes the requests and the configuration.
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace vnpu;
  CommandLine line;
  try {
    if (argc > 0) line = parse_command_line({argv + 1, argv + argc});
    if (line.help) {
      write_all(STDOUT_FILENO, usage, "stdout");
      return 0;
    }
    // Our version comes first, because Docker takes the last one that it reads for the runtime's.
    if (line.version) write_all(STDOUT_FILENO, "vnpu-runtime version " VNPU_VERSION "\n", "stdout");
    // Podman 4 calls kill and delete with no PATH.
    const RealRuntime runtime = find_real_runtime(inherited_path(), "/proc/self/exe");
    remember_runtime_choice(runtime);
    check_runtime_can_stand_in(line, runtime);
    if (line.makes_container() && !line.container.empty()) prepare_bundle(line, runtime.fault);
    if (line.verb == "exec") prepare_exec(line);
    if (line.verb == "delete" && reclaim_before_delete(line)) {
      const int status = run_runtime(runtime.path, argv);
      reclaim_after_delete(line);
      return status;
    }
    become_runtime(runtime.path, argv);
  } catch (const std::exception& error) {
    report_failure(line, error);
    return 1;
  }
}
