#include "cli/commands/update.hpp"

#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/engine_names.hpp"
#include "cli/observe/find_lease.hpp"
#include "cli/view/lease_json.hpp"
#include "cli/view/output.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/commit/change_limits.hpp"
#include "core/host/preview.hpp"

namespace vnpu {
namespace {

LimitChanges parse_changes(const UpdateOptions& options) {
  LimitChanges changes;
  if (options.memory) changes.memory = parse_memory({"--memory", *options.memory});
  if (options.compute) changes.compute_percent = parse_compute({"--compute", *options.compute});
  if (options.weight) changes.weight = parse_weight({"--weight", *options.weight});
  if (options.priority) changes.priority = parse_priority({"--priority", *options.priority});
  return changes;
}

}  // namespace

int run_update(const UpdateOptions& options) {
  require_root("change a container's limits");
  PathChecker paths(false);
  const ThisHost machine(load_config(paths));
  const Lease before = find_running_lease(machine.host.store, options.container, "update");
  const Lease after = change_limits(without_waiting(machine.host), before, parse_changes(options));
  log(LogLevel::info, after.container,
      fmt::format("updated to {} (lease {})", describe_grant(after), after.id));
  if (options.json) {
    print_json(lease_with_devices_json(after));
  } else {
    print_line(fmt::format("The container {} now has {}.",
                           printable(container_label(after, EngineNames().name_of(after))),
                           describe_grant(after)));
  }
  return exit_fine;
}

}  // namespace vnpu
