#include "cli/commands/cdi.hpp"

#include <algorithm>
#include <array>

#include "cli/exit_code.hpp"
#include "cli/view/output.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/ids.hpp"
#include "core/grant/presence.hpp"
#include "core/plan/driver_files.hpp"
#include "core/plan/nodes.hpp"
#include "core/start/this_host.hpp"

namespace vnpu {
namespace {

constexpr const char* cdi_kind = "huawei.com/npu";
// The oldest version that has "hostPath", and the newest that Podman 4.3 reads.
constexpr const char* cdi_version = "0.5.0";

// Without numbers, so that the engine reads them at each start: the major changes when the driver reloads.
Json cdi_node(const Node& node) {
  Json entry = {{"path", node.path}, {"permissions", "rwm"}, {"fileMode", 0666}};
  if (node.host_path != node.path) entry["hostPath"] = node.host_path;
  return entry;
}

Json cdi_device(const std::string& name, const std::vector<int>& ids, const Host& host) {
  Json edits;
  for (const int id : ids) edits["deviceNodes"].push_back(cdi_node(find_device_node(host.dev_folder(), id)));
  if (is_slice_id(ids.front())) edits["env"].push_back(fmt::format("{}=VIRTUAL", options_variable));
  return {{"name", name}, {"containerEdits", edits}};
}

// Our own slices end with their containers, and their ids go to others.
std::vector<int> lasting_slices(const Host& host, const DeviceNodes& nodes) {
  std::vector<int> slices = is_rootless() ? std::vector<int>() : nodes.slices;
  if (slices.empty()) return slices;
  for (const Lease& lease : host.store().list().leases) {
    if (lease.slice) std::erase(slices, lease.slice->id);
  }
  std::erase_if(slices, [&](int id) { return !host.config().allows(chip_of(id)); });
  return slices;
}

Json cdi_devices(const Host& host, const DeviceNodes& nodes) {
  std::vector<int> chips = nodes.chips;
  std::erase_if(chips, [&](int id) { return !host.config().allows(id); });
  if (chips.empty()) {
    throw Error("cannot write a CDI file", R"("allowed_devices" leaves no chip)",
                fmt::format("change {}", config_file));
  }
  Json devices = Json::array();
  for (const std::vector<int>& ids : {chips, lasting_slices(host, nodes)}) {
    for (const int id : ids) devices.push_back(cdi_device(std::to_string(id), {id}, host));
  }
  devices.push_back(cdi_device("all", chips, host));
  return devices;
}

bool could_be_the_images_own(std::string_view library) {
  static constexpr std::array common{"libcrypto.", "libssl.", "libstdc++.", "libgcc_s.",
                                     "libz.",      "libyaml", "libprotobuf"};
  return std::ranges::any_of(common, [&](const char* start) { return library.starts_with(start); });
}

// CDI can replace LD_LIBRARY_PATH but not add to it, and images keep CANN there. So the driver's libraries
// also go where the loader looks last: /usr/lib on Debian and Ubuntu, /usr/lib64 on openEuler and Red Hat.
void add_loader_mounts(const std::string& driver_folder, PathChecker& paths, std::vector<Mount>& mounts) {
  for (const char* part : {"lib64/driver", "lib64/common"}) {
    for (const std::string& name : list_directory(fmt::format("{}/{}", driver_folder, part))) {
      if (!name.starts_with("lib") || !contains(name, ".so") || could_be_the_images_own(name)) continue;
      const auto library = paths.check(fmt::format("{}/{}/{}", driver_folder, part, name));
      if (!library || !S_ISREG(library->status.st_mode)) continue;
      if (!library->flaw.empty())
        throw Error("cannot mount " + library->resolved, library->flaw, library->fix);
      for (const std::string& path : {"/usr/lib/" + name, "/usr/lib64/" + name}) {
        if (std::ranges::count(mounts, path, &Mount::destination) == 0)
          mounts.push_back(read_only_bind(library->resolved, path));
      }
    }
  }
}

Json common_edits(const Host& host, const DeviceNodes& nodes, PathChecker& paths) {
  const std::string driver_folder = find_driver_folder(host.config().driver_prefix, paths);
  DriverFiles files = find_driver_files({}, host.config(), driver_folder, nodes, paths);
  for (const std::string& warning : files.warnings) print_warning(warning);
  add_loader_mounts(driver_folder, paths, files.mounts);
  Json edits;
  for (const Node& node : find_control_nodes(host.dev_folder(), nodes))
    edits["deviceNodes"].push_back(cdi_node(node));
  for (const Mount& mount : files.mounts) {
    edits["mounts"].push_back({{"hostPath", mount.source},
                               {"containerPath", mount.destination},
                               {"type", mount.type},
                               {"options", mount.options}});
  }
  return edits;
}

}  // namespace

int run_cdi(const CdiOptions& options) {
  PathChecker paths(is_rootless());
  ThisHost machine(load_config(paths));
  machine.host.set_read_only();
  const DeviceNodes nodes = await_driver_nodes(machine.host, {});
  const Json spec = {{"cdiVersion", cdi_version},
                     {"kind", cdi_kind},
                     {"devices", cdi_devices(machine.host, nodes)},
                     {"containerEdits", common_edits(machine.host, nodes, paths)}};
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
