#include "apply/spec/spec_edits.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/discover/driver_files.hpp"
#include "core/driver/driver_install.hpp"
#include "core/host/handles.hpp"
#include "core/lease/store.hpp"
#include "core/oci/spec.hpp"
#include "core/plan/make_plan.hpp"
#include "runtime-shim/verbs.hpp"

namespace vnpu {
namespace {

// A rootless container has no lease, but the engine repeats its variables for exec.
EnvironmentEdits edits_without_lease(const Json& process) {
  EnvironmentEdits edits = runtime_marker();
  if (parse_devices({devices_variable, value_in(process_environment(process), devices_variable)}).kind !=
      DeviceSelection::none) {
    PathChecker paths(true);
    edits.library_path_front =
        driver_library_path(find_driver_folder(load_config_or_defaults().config.driver_prefix, paths));
  }
  return edits;
}

EnvironmentEdits edits_for_exec(const CommandLine& line, const Json& process) {
  if (is_rootless()) return edits_without_lease(process);
  for (const Lease& lease : LeaseStore().labelled(line.container)) {
    const bool same_root = lease.runtime_root.empty() || lease.runtime_root == line.root;
    if (same_root && lease.holder.is_container && !is_gone(lease.holder)) return lease.environment;
  }
  return runtime_marker();
}

}  // namespace

// Engines build exec's process from their own copy of the spec. Without --process, the runtime reads ours.
void prepare_exec(const CommandLine& line) noexcept {
  try {
    if (line.process.empty()) return;
    Json process = read_spec(line.process);
    if (apply_environment(edits_for_exec(line, process), process))
      replace_file(line.process, dump_spec(process), 0600);
  } catch (const std::exception& error) {
    log(LogLevel::warning, line.container, error.what());
  }
}

}  // namespace vnpu
