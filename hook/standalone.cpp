// The prestart stage where there is no shim: the same request, grant and plan, applied to a live container.
#include <fcntl.h>
#include <sys/wait.h>

#include <array>

#include "apply/live/live_container.hpp"
#include "apply/spec/spec_edits.hpp"
#include "core/commit/tie.hpp"
#include "core/engine/container_name.hpp"
#include "core/host/handles.hpp"
#include "core/oci/spec.hpp"
#include "core/start/background_reclaim.hpp"
#include "core/start/start.hpp"
#include "hook/confinement.hpp"
#include "hook/stages.hpp"

namespace vnpu::hook {
namespace {

// A process that waits outside the confinement, in case the start finds slices that others left. Freeing
// them takes a detached process with a driver's child of its own, which the confined hook cannot make.
class StandbyReclaimer {
 public:
  explicit StandbyReclaimer(const Config& config) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
    const UniqueFd orders(ends[0]);
    wake_ = UniqueFd(ends[1]);
    child_ = ::fork();
    if (child_ != 0) return;
    wake_ = UniqueFd();
    char order = 0;
    if (::read(orders.get(), &order, 1) == 1) reclaim_in_background(config);
    ::_exit(0);
  }
  StandbyReclaimer(const StandbyReclaimer&) = delete;
  StandbyReclaimer& operator=(const StandbyReclaimer&) = delete;

  ~StandbyReclaimer() {
    wake_ = UniqueFd();
    if (child_ > 0) ::waitpid(child_, nullptr, 0);
  }

  // If this fails, they wait for the next start or gc.
  void wake() const { [[maybe_unused]] const ssize_t written = ::write(wake_.get(), "r", 1); }

 private:
  UniqueFd wake_;
  pid_t child_ = -1;
};

// Nothing if the shim has seen to the container. Rootless it adds no hook, but its record of edits is there.
std::optional<Container> read_unhandled_container(const State& state) {
  if (!state.bundle.starts_with('/')) {
    throw Error("cannot read the container's spec", "its state names no bundle by an absolute path",
                "use runc or crun");
  }
  Json spec = read_spec(state.bundle + "/config.json");
  if (has_lease_hook(spec) || undo_earlier_edits(spec)) return std::nullopt;
  return describe_container(spec, state.id, state.bundle);
}

}  // namespace

void give_npus(Invocation& call) {
  const std::string text = read_standard_input();
  const bool rootless = is_rootless();
  // These steps come before the confinement, and so before we know whether the container wants an NPU.
  LoadedConfig loaded = load_config_or_defaults();
  const StandbyReclaimer reclaimer(loaded.config);
  ThisHost machine(loaded.config);
  // The second child goes on with the other chips if one chip hangs the first.
  confine({.driver_children = machine.driver.start_children_in_advance(2), .live_container = true});

  call.state = parse_state(text, call.stage);
  const auto container = read_unhandled_container(call.state);
  if (!container) return;
  if (!container->user_namespace) drop_id_capabilities();
  const Request request = read_authorized_request(*container, [&] { return std::move(loaded); }).request;
  if (!request.wants_npu()) {
    if (request.engine_sockets)
      live::LiveContainer(*container, call.state.pid)
          .apply(plan_without_npu(*container, find_engine_sockets(request)));
    return;
  }

  const live::LiveContainer running(*container, call.state.pid);
  PreparedStart prepared =
      prepare_start(machine.host, *container, request,
                    {.engine_name = engine_name_of(*container, call.state.bundle), .rootless = rootless});
  if (rootless) {
    running.apply(preview_start(machine.host, std::move(prepared)).plan);
    return;
  }
  ReservedStart start = reserve_start(machine.host, std::move(prepared), this_process_as_holder());
  running.apply(start.plan);
  // This comes last, because a lease that a living container holds cannot be given back.
  tie_lease(machine.host.store, start.lease().id, call.state.pid);
  start.keep();
  if (start.leaves_work_for_gc) reclaimer.wake();
}

}  // namespace vnpu::hook
