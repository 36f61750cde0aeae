#include "apply/cdi/cdi_file.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vnpu {
namespace {

// The oldest version that has "hostPath", and the newest that Podman 4.3 reads.
constexpr const char* cdi_version = "0.5.0";

// A node has no numbers here, so that the engine reads them at each start: the major changes when the driver
// reloads.
Json cdi_node(const Node& node) {
  Json entry = {{"path", node.path}, {"permissions", "rwm"}, {"fileMode", 0666}};
  if (node.host_path != node.path) entry["hostPath"] = node.host_path;
  return entry;
}

Json cdi_mount(const Mount& mount) {
  return {{"hostPath", mount.source},
          {"containerPath", mount.destination},
          {"type", mount.type},
          {"options", mount.options}};
}

// CDI can replace LD_LIBRARY_PATH but not add to it, and cannot make links. So the links become mounts.
Json common_edits(const Plan& plan) {
  Json edits;
  for (const Node& node : plan.nodes) edits["deviceNodes"].push_back(cdi_node(node));
  for (const Mount& mount : plan.mounts) edits["mounts"].push_back(cdi_mount(mount));
  for (const LibraryLink& link : plan.library_links) edits["mounts"].push_back(cdi_mount(link.as_mount()));
  return edits;
}

Json added_edits(const Plan& plan, const Plan& common) {
  Json edits;
  for (const Node& node : plan.nodes) {
    if (std::ranges::count(common.nodes, node) == 0) edits["deviceNodes"].push_back(cdi_node(node));
  }
  // A container can have several devices, so a variable that every plan sets has no one right value.
  for (const auto& [name, value] : plan.environment.set) {
    if (!common.environment.set.contains(name)) edits["env"].push_back(fmt::format("{}={}", name, value));
  }
  return edits;
}

}  // namespace

Json cdi_file(const Plan& common, const std::vector<CdiDevice>& devices) {
  Json file{{"cdiVersion", cdi_version}, {"kind", cdi_kind}, {"containerEdits", common_edits(common)}};
  for (const CdiDevice& device : devices)
    file["devices"].push_back({{"name", device.name}, {"containerEdits", added_edits(device.plan, common)}});
  return file;
}

}  // namespace vnpu
