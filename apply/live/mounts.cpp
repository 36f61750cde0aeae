#include "apply/live/mounts.hpp"

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu::live {
namespace {

struct Restriction {
  std::string_view option;
  unsigned long flag;
  unsigned long reported_as;
};

constexpr std::array<Restriction, 4> restrictions{{{"ro", MS_RDONLY, ST_RDONLY},
                                                   {"nosuid", MS_NOSUID, ST_NOSUID},
                                                   {"nodev", MS_NODEV, ST_NODEV},
                                                   {"noexec", MS_NOEXEC, ST_NOEXEC}}};

// Those that the mount asks for, and those that its source has: a user namespace may not lift these. A mount
// that says "exec" is useless without it.
unsigned long flags_for(const Mount& mount, unsigned long of_source) {
  unsigned long flags = 0;
  for (const Restriction& each : restrictions) {
    if (std::ranges::count(mount.options, each.option) != 0 || (of_source & each.reported_as) != 0)
      flags |= each.flag;
  }
  return std::ranges::count(mount.options, "exec") == 0 ? flags
                                                        : flags & ~static_cast<unsigned long>(MS_NOEXEC);
}

// mount(2) takes only paths. This one leads to the very file that was opened, whatever has happened since.
std::string path_of(const UniqueFd& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

void check_mounted(int result, const std::string& destination) {
  if (result == 0) return;
  const int code = errno;
  throw os_error("mount", fmt::format("{} in the container", quote(destination)), code);
}

void mount_tmpfs(const ContainerRoot& root, const Mount& mount, const std::string& selinux_label) {
  std::vector<std::string> settings = mount.options;
  std::erase_if(settings, [](const std::string& option) { return !contains(option, "="); });
  // runc labels each tmpfs of a spec in this way. Without it, SELinux keeps the container from its ledger.
  if (!selinux_label.empty()) settings.push_back(fmt::format(R"(context="{}")", selinux_label));
  const UniqueFd point = root.mount_point(mount.destination, S_IFDIR);
  check_mounted(
      ::mount("tmpfs", path_of(point).c_str(), "tmpfs", flags_for(mount, 0), join(settings, ",").c_str()),
      mount.destination);
}

// A bind mount takes its flags in a second step, which must reach the mount that the first one made.
void restrict_bind(const ContainerRoot& root, const Mount& mount, const UniqueFd& source) {
  const UniqueFd mounted = root.find(mount.destination);
  if (!mounted || !is_same_file(mounted, source)) {
    throw Error(fmt::format("cannot mount {} in the container", quote(mount.destination)),
                "that path leads elsewhere once it is mounted", "correct the image's links");
  }
  const std::string path = path_of(mounted);
  struct statfs status {};
  check_mounted(::statfs(path.c_str(), &status), mount.destination);
  for (const unsigned long flags :
       {static_cast<unsigned long>(MS_PRIVATE), MS_REMOUNT | MS_BIND | flags_for(mount, status.f_flags)}) {
    check_mounted(::mount(nullptr, path.c_str(), nullptr, flags, nullptr), mount.destination);
  }
}

void put_back_on_top(const ContainerRoot& root, const std::string& place, const UniqueFd& covered,
                     const Mount& ours) {
  const UniqueFd point = root.find(place);
  if (!point) {
    throw Error(fmt::format("cannot keep the container's mount at {}", quote(place)),
                fmt::format("it lies in the read-only {}, which has no such entry", ours.destination),
                "mount it elsewhere");
  }
  check_mounted(::mount(path_of(covered).c_str(), path_of(point).c_str(), nullptr, MS_BIND | MS_REC, nullptr),
                place);
}

void mount_bind(const ContainerRoot& root, const Mount& mount) {
  const UniqueFd source = open_place(mount.source);
  const UniqueFd point = root.mount_point(mount.destination, type_of(source));
  std::vector<std::pair<std::string, UniqueFd>> covered;
  for (const std::string& place : root.mounts_inside(root.locate(mount.destination))) {
    if (UniqueFd users = root.find(place)) covered.emplace_back(place, std::move(users));
  }
  check_mounted(::mount(path_of(source).c_str(), path_of(point).c_str(), nullptr, MS_BIND, nullptr),
                mount.destination);
  restrict_bind(root, mount, source);
  for (const auto& [place, users] : covered) put_back_on_top(root, place, users, mount);
}

}  // namespace

void attach_mount(const ContainerRoot& root, const Mount& mount, const std::string& selinux_label) {
  if (mount.is_bind()) {
    mount_bind(root, mount);
  } else {
    mount_tmpfs(root, mount, selinux_label);
  }
}

}  // namespace vnpu::live
