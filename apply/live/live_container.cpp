#include "apply/live/live_container.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/sysmacros.h>

#include <cstring>
#include <tuple>

#include "abi/container_layout.hpp"
#include "apply/generated_files.hpp"
#include "apply/live/blank_ledgers.hpp"
#include "apply/live/device_filter.hpp"
#include "apply/live/mounts.hpp"
#include "apply/live/sharing_mounts.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"

namespace vnpu::live {
namespace {

constexpr std::string_view cannot_enter = "cannot give the container NPUs from a hook";
constexpr std::string_view use_shim = "use vnpu-runtime as its runtime";

UniqueFd open_mount_namespace(const std::string& process) {
  const std::string path = fmt::format("/proc/{}/ns/mnt", process);
  UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) throw os_error("open", path);
  return fd;
}

// The id outside that stands for the container's root, or else for the first id that it maps.
unsigned id_of_root(int pid, std::string_view map_name) {
  const std::string text = read_file(fmt::format("/proc/{}/{}", pid, map_name), 64 << 10).value_or("");
  std::optional<std::uint64_t> id;
  for (const std::string_view line : split(text, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() == 3 && (!id || fields[0] == "0")) id = parse_unsigned(fields[1]);
  }
  if (!id) throw Error(cannot_enter, "its user namespace maps no ids", use_shim);
  return static_cast<unsigned>(*id);
}

// For as long as it lives, we are in the container's mount namespace, and make files with exact modes.
class NamespaceVisit {
 public:
  NamespaceVisit(const UniqueFd& there, const UniqueFd& home) : home_(home) {
    if (::setns(there.get(), CLONE_NEWNS) != 0) {
      throw Error(cannot_enter, fmt::format("entering its mount namespace failed: {}", std::strerror(errno)),
                  "run the engine as root, or " + std::string(use_shim));
    }
    umask_ = ::umask(0);
  }
  NamespaceVisit(const NamespaceVisit&) = delete;
  NamespaceVisit& operator=(const NamespaceVisit&) = delete;

  ~NamespaceVisit() {
    act_as(::geteuid(), ::getegid());
    ::umask(umask_);
    (void)::setns(home_.get(), CLONE_NEWNS);  // If not, the leases look the same from here.
  }

  static void act_as(uid_t user, gid_t group) {
    std::ignore = ::setfsuid(user);
    std::ignore = ::setfsgid(group);
  }

 private:
  const UniqueFd& home_;
  mode_t umask_ = 0;
};

}  // namespace

LiveContainer::LiveContainer(const Container& container, int init_pid)
    : container_(container),
      init_pid_(init_pid),
      own_mounts_(open_mount_namespace("self")),
      its_mounts_(open_mount_namespace(std::to_string(init_pid))) {
  if (is_same_file(own_mounts_, its_mounts_)) {
    throw Error(cannot_enter, "it has no mount namespace of its own, so the mounts would be the host's",
                "give it one, or " + std::string(use_shim));
  }
  // After pivot_root, the paths of our mount sources would lead into the image.
  if (!is_same_file(open_place("/"), open_place(fmt::format("/proc/{}/root", init_pid)))) {
    throw Error(cannot_enter, "it has left the host's root already",
                "run vnpu-hook at the stage prestart or createRuntime, or " + std::string(use_shim));
  }
}

void LiveContainer::apply(const Plan& plan) const {
  write_generated_files(plan, container_.mount_label);
  open_device_filter(init_pid_, container_.id, plan.nodes);
  const std::optional<Error> links_problem = add_files(plan);
  if (!links_problem || !plan.environment.changes_to(container_.env).contains("LD_LIBRARY_PATH")) return;
  const Error warning("the driver's libraries are not on the loader's path", links_problem->what_and_cause(),
                      "set LD_LIBRARY_PATH to " + join(plan.environment.library_path_front, ":"));
  log(LogLevel::warning, container_.id, warning.what());
}

std::optional<Error> LiveContainer::add_files(const Plan& plan) const {
  const SharingMounts sharing_mounts(plan.sharing);
  const NamespaceVisit visit(its_mounts_, own_mounts_);
  sharing_mounts.make_visible();
  if (container_.user_namespace)
    NamespaceVisit::act_as(id_of_root(init_pid_, "uid_map"), id_of_root(init_pid_, "gid_map"));
  const ContainerRoot root(container_.rootfs, container_.mounts);
  for (const Node& node : plan.nodes) {
    if (node.create) root.make_node(node.path, makedev(node.major, node.minor));
  }
  for (const Mount& mount : plan.mounts) attach_mount(root, mount, container_.mount_label);
  create_blank_ledgers(root.find(container_layout::ledger_folder));
  try {
    for (const LibraryLink& link : plan.library_links) root.make_link(link.path, link.target);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace vnpu::live
