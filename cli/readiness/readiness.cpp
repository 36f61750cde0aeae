#include "cli/readiness/readiness.hpp"

#include <algorithm>

#include "cli/configure/changes.hpp"
#include "cli/configure/host/run_program.hpp"
#include "cli/readiness/state_directory.hpp"
#include "core/base/install.hpp"
#include "core/host/share_refusal.hpp"
#include "core/runtime/find_program.hpp"
#include "core/sharing/terms.hpp"
#include "core/start/hook_program.hpp"

namespace vnpu {
namespace {

// This reads the engine's files and its unit, and asks no daemon.
std::optional<std::string> search_path_of_shim(const configure::Engine& engine) {
  try {
    const configure::Installation installation = engine.inspect("");
    if (!configure::is_our_program(configure::merged_program(installation.layers, configure::runtime_name)))
      return std::nullopt;
    return installation.service.variable("PATH").value_or("");
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<int> slices_to_free(const HostHandles& host, const Decision& decision) {
  std::vector<int> slices;
  for (const std::string& id : decision.leftovers_to_free) {
    const std::optional<Lease> lease = host.store.find(id);
    if (lease && lease->slice) slices.push_back(lease->slice->id);
  }
  return slices;
}

}  // namespace

std::vector<RuntimeStatus> real_runtimes() {
  std::vector<RuntimeStatus> runtimes;
  for (const configure::Engine* engine : configure::all_engines()) {
    const std::optional<std::string> search_path = search_path_of_shim(*engine);
    if (!search_path) continue;
    RuntimeStatus runtime = runtime_status(*search_path);
    if (std::ranges::count(runtimes, runtime.path, &RuntimeStatus::path) == 0)
      runtimes.push_back(std::move(runtime));
  }
  if (runtimes.empty()) runtimes.push_back(runtime_status(inherited_path()));
  return runtimes;
}

void require_own_program_runs(const std::string& path) {
  if (configure::run_program({path, "--help"}).status == 0) return;
  throw Error("the install is damaged", path + " cannot be run", "install vnpu-runtime again");
}

void require_start_programs(bool rootless) {
  // The request names no engine, so one that works is enough.
  const std::vector<RuntimeStatus> runtimes = real_runtimes();
  if (std::ranges::all_of(runtimes, [](const RuntimeStatus& runtime) { return runtime.fault.has_value(); }))
    throw Error(runtimes.front().fault.value_or(Refusal()));
  // A rootless container has no lease, and so no hook.
  if (!rootless) require_own_program_runs(find_hook_program());
  require_own_program_runs(program_path("vnpu-runtime"));
}

std::size_t limiter_bytes(const LimiterInputs& limiter) {
  return limiter.memory_library.size() + limiter.compute_library.size();
}

PreviewedStart preview_delivery(const HostHandles& host, PreparedStart start) {
  if (start.options.rootless) return preview_start(host, std::move(start));
  const std::size_t bytes = start.files.limiter ? limiter_bytes(*start.files.limiter) : 0;
  if (const auto fault = state_directory_fault(host.store, bytes)) throw Error(*fault);
  if (const auto fault = lease_lock_fault(host.store)) throw Error(*fault);
  PreviewedStart previewed = preview_start(host, std::move(start));
  const std::vector<Refusal> stuck = slice_lock_faults(host.store, slices_to_free(host, previewed.decision));
  if (!stuck.empty()) throw Error(stuck.front());
  if (!sharing_terms_of(previewed.decision.devices).empty()) {
    if (const auto fault = sharing_lock_fault()) throw Error(*fault);
  }
  if (previewed.decision.chips_to_share.empty()) return previewed;
  if (const auto refusal = noted_share_refusal(host)) throw Error(*refusal);
  return previewed;
}

}  // namespace vnpu
