#include "core/base/log.hpp"
#include "core/grant/reclaim.hpp"
#include "core/start/this_host.hpp"
#include "runtime-shim/verbs.hpp"

namespace vnpu {

bool reclaim_before_delete(const CommandLine& line) noexcept {
  bool any_left = false;
  try {
    for (const Lease& lease : LeaseStore().labelled(line.container)) {
      // A slice waits for the runtime, whose poststop hook frees it.
      if (lease.slice || !is_gone(lease.holder)) {
        any_left = true;
      } else {
        ThisHost machine{Config()};
        reclaim_lease(machine.host, lease, {});
      }
    }
  } catch (const std::exception& error) {
    log(LogLevel::error, line.container, error.what());
  }
  return any_left;
}

void reclaim_after_delete(const CommandLine& line) noexcept {
  try {
    for (const Lease& lease : LeaseStore().labelled(line.container)) {
      // Ids repeat, and the delete may have failed: only the holder's end counts.
      if (!is_gone(lease.holder)) continue;
      ThisHost machine(load_config_or_defaults());
      release(machine.host, lease.id);
    }
  } catch (const std::exception& error) {
    log(LogLevel::error, line.container, error.what());
  }
}

}  // namespace vnpu
