#include "core/base/log.hpp"
#include "core/grant/reclaim.hpp"
#include "core/start/this_host.hpp"
#include "runtime-shim/verbs.hpp"

namespace vnpu {

bool may_hold_lease(const CommandLine& line) noexcept {
  try {
    return !LeaseStore().labelled(line.container).empty();
  } catch (const std::exception&) {
    return false;
  }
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
