// The stages that touch only leases. Two of them run for every NPU container, so they read the configuration
// and start the driver's child only for a slice.
#include <algorithm>

#include "abi/container_layout.hpp"
#include "apply/live/blank_ledgers.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/commit/reclaim.hpp"
#include "core/commit/tie.hpp"
#include "core/driver/namespace_sweep.hpp"
#include "core/host/handles.hpp"
#include "core/oci/spec.hpp"
#include "hook/confinement.hpp"
#include "hook/stages.hpp"

namespace vnpu::hook {
namespace {

void release_confined(const std::vector<Lease>& leases) {
  if (leases.empty()) return;
  const bool has_slice =
      std::ranges::any_of(leases, [](const Lease& lease) { return lease.slice.has_value(); });
  ThisHost machine(has_slice ? load_config_or_defaults().config : Config());
  confine({.driver_children = machine.driver.start_children_in_advance(has_slice ? 1 : 0)});
  sweep_ended_namespaces();
  for (const Lease& lease : leases) release(machine.host, lease.id);
}

void prepare_ledgers(const State& state) {
  try {
    const Container container =
        describe_container(read_spec(state.bundle + "/config.json"), state.id, state.bundle);
    live::create_blank_ledgers(live::find_ledger_directory(container, state.pid));
  } catch (const Error& error) {
    log(LogLevel::warning, state.id,
        "the container's ledger was not made in advance: " + error.what_and_cause());
  }
}

}  // namespace

void tie_to_container(Invocation& call) {
  const std::string text = read_standard_input();
  const bool limited =
      is_lease_id(call.lease) &&
      stat_path(LeaseStore().container_folder(call.lease) + container_layout::ledger_folder).has_value();
  confine({.blank_ledgers = limited});
  call.state = parse_state(text, call.stage);
  tie_lease(LeaseStore(), call.lease, call.state.pid);
  if (limited) prepare_ledgers(call.state);
}

void end_lease(Invocation& call) {
  (void)read_standard_input();  // The runtime's write could fail otherwise.
  const auto lease = LeaseStore().find(call.lease);
  if (!lease) return;
  call.state.id = lease->container;
  release_confined({*lease});
}

void end_leases_of_container(Invocation& call) {
  // The state is parsed before the confinement, since the id decides whether the driver's child is needed.
  call.state = parse_state(read_standard_input(), call.stage);
  if (is_rootless()) return;
  std::vector<Lease> leases = LeaseStore().labelled(call.state.id);
  // Ids repeat: a namesake may be running, or starting.
  std::erase_if(leases, [](const Lease& lease) { return !is_gone(lease.holder); });
  release_confined(leases);
}

}  // namespace vnpu::hook
