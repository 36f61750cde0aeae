#include "cli/commands/cdi.hpp"

#include <algorithm>

#include "apply/cdi/cdi_file.hpp"
#include "cli/exit_code.hpp"
#include "cli/view/output.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/ids.hpp"
#include "core/host/preview.hpp"
#include "core/host/read_host.hpp"
#include "core/plan/make_plan.hpp"

namespace vnpu {
namespace {

Plan plan_for_cdi(const std::vector<int>& ids, const std::string& dev_folder, const HostFiles& files) {
  std::vector<DeviceWithNode> devices;
  devices.reserve(ids.size());
  for (const int id : ids) devices.push_back({{.id = id}, find_device_node(dev_folder, id)});
  return make_plan({}, {.devices = {.kind = DeviceSelection::listed, .ids = ids}}, devices, files,
                   ForCdiFile());
}

// Our own slices end with their containers, and their ids go to others.
std::vector<int> lasting_slices(const HostHandles& host, const DeviceNodes& nodes) {
  std::vector<int> slices = is_rootless() ? std::vector<int>() : nodes.slices;
  if (slices.empty()) return slices;
  for (const Lease& lease : host.store.list().leases) {
    if (lease.slice) std::erase(slices, lease.slice->id);
  }
  std::erase_if(slices, [&](int id) { return !host.config.allows(chip_of(id)); });
  return slices;
}

std::vector<CdiDevice> cdi_devices(const HostHandles& host, const DeviceNodes& nodes,
                                   const HostFiles& files) {
  std::vector<int> chips = nodes.chips;
  std::erase_if(chips, [&](int id) { return !host.config.allows(id); });
  if (chips.empty()) {
    throw Error("cannot write a CDI file", R"("allowed_devices" leaves no chip)",
                fmt::format("change {}", config_file));
  }
  std::vector<CdiDevice> devices;
  for (const std::vector<int>& ids : {chips, lasting_slices(host, nodes)}) {
    for (const int id : ids)
      devices.push_back({std::to_string(id), plan_for_cdi({id}, host.dev_folder, files)});
  }
  devices.push_back({"all", plan_for_cdi(chips, host.dev_folder, files)});
  return devices;
}

}  // namespace

int run_cdi(const CdiOptions& options) {
  PathChecker paths(is_rootless());
  ThisHost machine(load_config(paths));
  const HostHandles host = without_waiting(machine.host);
  const DeviceNodes nodes = await_driver_nodes(host);
  const HostFiles files =
      find_host_files({}, {}, host.config,
                      {find_driver_folder(host.config.driver_prefix, paths), host.dev_folder, nodes}, paths);
  const Plan common = plan_for_cdi({}, host.dev_folder, files);
  for (const Advice& advice : common.advice) print_warning(advice.line());
  const Json spec = cdi_file(common, cdi_devices(host, nodes, files));
  if (options.output.empty()) {
    print_json(spec);
    return exit_fine;
  }
  if (options.output.starts_with('/')) make_directories(parent_path(options.output), 0755);
  replace_file(options.output, ascii_json(spec, 2) + "\n", 0644);
  std::vector<std::string> names;
  for (const Json& device : spec["devices"]) names.push_back(text_member(device, "name"));
  print_line(fmt::format("Wrote {}. Use --device {}=NAME, with one of: {}", printable(options.output),
                         cdi_kind, join(names, " ")));
  return exit_fine;
}

}  // namespace vnpu
