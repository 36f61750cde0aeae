#include "core/base/log.hpp"
#include "core/commit/reclaim.hpp"
#include "core/host/handles.hpp"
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
        release(ThisHost(Config()).host, lease.id);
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
      // Ids repeat, and the delete may have failed, so only the holder's end counts.
      if (!is_gone(lease.holder)) continue;
      release(ThisHost(load_config_or_defaults().config).host, lease.id);
    }
  } catch (const std::exception& error) {
    log(LogLevel::error, line.container, error.what());
  }
}

}  // namespace vnpu
