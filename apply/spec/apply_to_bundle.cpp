#include "apply/spec/apply_to_bundle.hpp"

#include <sys/sysmacros.h>
#include <unistd.h>

#include "apply/generated_files.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/oci/spec_file.hpp"

namespace vnpu {
namespace {

// runc 1.1.3 to 1.1.6 names a device to systemd by its link in /dev/char, and leaves out a device that has
// none. systemd then takes the device from the container at its next daemon-reload. The driver makes no
// links.
void link_nodes_for_systemd(const std::vector<Node>& nodes, const std::string& container_id) {
  if (!stat_path("/run/systemd/system")) return;
  for (const Node& node : nodes) {
    const std::string link = fmt::format("/dev/char/{}:{}", node.major, node.minor);
    const auto target = stat_path(link);
    if (!node.allow || (target && target->st_rdev == makedev(node.major, node.minor))) continue;
    (void)::mkdir("/dev/char", 0755);
    (void)::unlink(link.c_str());
    if (::symlink(node.host_path.c_str(), link.c_str()) != 0 && errno != EEXIST)
      log(LogLevel::warning, container_id, os_error("create", link).what());
  }
}

}  // namespace

void apply_to_bundle(const Plan& plan, const Container& container, const LeaseHook* hook, Json& spec,
                     const std::string& spec_path) {
  write_generated_files(plan, container.mount_label);
  link_nodes_for_systemd(plan.nodes, container.id);
  apply_plan(plan, hook, spec);
  replace_file(spec_path, dump_spec(spec), 0644);
}

}  // namespace vnpu
