#include "core/commit/tie.hpp"

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu {

void tie_lease(const LeaseStore& store, const std::string& id, int init_pid) {
  // Once its holder is gone, the lease's devices may already be someone else's.
  const auto is_starting = [](const Lease& lease) {
    return !lease.holder.is_container && !is_gone(lease.holder);
  };
  if (std::optional<Lease> lease = store.find(id)) {
    lease->holder = container_as_holder(init_pid, lease->own_pid_namespace);
    if (store.replace(*lease, is_starting)) return;
  }
  throw Error("cannot give the container the lease " + quote(id),
              "it has ended or belongs to another container",
              "start the container through vnpu-runtime, which makes a new one");
}

}  // namespace vnpu
