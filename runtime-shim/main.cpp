// vnpu-runtime stands in for runc: it applies the plan to a container's spec, then hands over.
#include <unistd.h>

#include "core/base/files.hpp"
#include "runtime-shim/real_runtime.hpp"
#include "runtime-shim/report.hpp"
#include "runtime-shim/verbs.hpp"

int main(int argc, char** argv) {
  using namespace vnpu;
  CommandLine line;
  try {
    if (argc > 0) line = parse_command_line({argv + 1, argv + argc});
    // Ours comes first, because Docker takes the last version that it reads for the runtime's.
    if (line.version) write_all(STDOUT_FILENO, "vnpu-runtime version " VNPU_VERSION "\n", "stdout");
    const auto [runtime, runtime_fault] = find_real_runtime();
    if (runtime_fault) check_runc_can_stand_in(line, *runtime_fault);
    if (line.makes_container() && !line.container.empty()) prepare_bundle(line, runtime_fault);
    if (line.verb == "exec") prepare_exec(line);
    if (line.verb == "delete" && reclaim_before_delete(line)) {
      const int status = run_runtime(runtime, argv);
      reclaim_after_delete(line);
      return status;
    }
    become_runtime(runtime, argv);
  } catch (const std::exception& error) {
    report_failure(line, error);
    return 1;
  }
}
