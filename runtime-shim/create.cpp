#include "apply/spec/apply_to_bundle.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/engine/container_name.hpp"
#include "core/oci/spec.hpp"
#include "core/start/background_reclaim.hpp"
#include "core/start/hook_program.hpp"
#include "core/start/start.hpp"
#include "runtime-shim/verbs.hpp"

namespace vnpu {
namespace {

void give_npus(const CommandLine& line, const std::string& bundle, const Container& container,
               const AuthorizedRequest& asked, Json& spec, const std::string& path) {
  const ThisHost machine(asked.config);
  const StartOptions options{.runtime_root = line.root,
                             .engine_name = engine_name_of(container, bundle),
                             .restoring = line.verb == "restore",
                             .rootless = is_rootless()};
  PreparedStart prepared = prepare_start(machine.host, container, asked.request, options);
  // A rootless container has no lease, so the decision is all there is.
  if (options.rootless) {
    apply_to_bundle(preview_start(machine.host, std::move(prepared)).plan, container, nullptr, spec, path);
    return;
  }
  LeaseHook hook{.program = find_hook_program()};
  ReservedStart start = reserve_start(machine.host, std::move(prepared), this_process_as_holder());
  hook.lease_id = start.lease().id;
  // A created container is deleted through us, which ends its lease for the price of no further process.
  hook.poststop = line.verb != "create" || start.lease().slice.has_value();
  apply_to_bundle(start.plan, container, &hook, spec, path);
  start.keep();
  if (start.leaves_work_for_gc) reclaim_in_background(asked.config);
}

}  // namespace

void prepare_bundle(const CommandLine& line, const std::optional<Error>& runtime_fault) {
  const auto bundle = real_path(line.bundle);
  if (!bundle) throw os_error("open the bundle", line.bundle);
  const std::string path = line.config.empty() ? *bundle + "/config.json" : line.config;
  // Static, because taking the tree apart just before exec would be wasted time.
  static Json spec;
  spec = read_spec(path);
  const bool edited_before = undo_earlier_edits(spec);
  const Container container = describe_container(spec, line.container, *bundle);
  const AuthorizedRequest asked = read_authorized_request(container, load_config_or_defaults);
  const Request& request = asked.request;
  if (request.wants_npu()) {
    if (runtime_fault) throw Error(*runtime_fault);
    give_npus(line, *bundle, container, asked, spec, path);
    return;
  }
  try {
    if (apply_plan(plan_without_npu(container, find_engine_sockets(request)), nullptr, spec) || edited_before)
      replace_file(path, dump_spec(spec), 0644);
  } catch (const Error& error) {
    // One variable is not worth a container. Stale edits are: they would hand out devices with no lease.
    if (edited_before) throw;
    log(LogLevel::warning, line.container, error.what());
  }
}

}  // namespace vnpu
