#include "core/base/trust.hpp"

#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/path_walk.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

// With an access control list, the group bits of the mode are the most that any entry allows.
bool acl_lets_others_write(const std::string& path) {
  struct Entry {
    std::uint16_t tag, permissions;
    std::uint32_t id;
  };
  struct Acl {
    std::uint32_t version;
    std::array<Entry, 32> entries;
  } acl{};
  constexpr std::uint16_t named_user = 0x02;
  constexpr std::uint16_t named_group = 0x08;
  if (::lgetxattr(path.c_str(), "system.posix_acl_access", &acl, sizeof acl) < 0)
    return errno != ENODATA && errno != ENOTSUP;
  return std::ranges::any_of(acl.entries, [](const Entry& entry) {
    return (entry.tag == named_user || entry.tag == named_group) && entry.id != 0 &&
           (entry.permissions & W_OK) != 0;
  });
}

void note_flaw(CheckedPath& found, const std::string& path, bool last, bool owner_is_trusted) {
  const struct stat& status = found.status;
  const bool group_writes = (status.st_mode & S_IWGRP) != 0;
  // In a sticky directory such as /tmp, others cannot replace an entry of root's.
  const bool mode_matters = !S_ISLNK(status.st_mode) && (last || (status.st_mode & S_ISVTX) == 0);
  if (!owner_is_trusted) {
    found.flaw = fmt::format("{} belongs to uid {}", path, status.st_uid);
    found.fix = fmt::format("run 'chown -h root {}'", path);
  } else if (mode_matters && ((status.st_mode & S_IWOTH) != 0 || (group_writes && status.st_gid != 0))) {
    found.flaw =
        fmt::format("{} has mode {:04o}, so others than root can change it", path, status.st_mode & 07777);
    found.fix = fmt::format("run 'chmod go-w {}'", path);
  } else if (mode_matters && group_writes && acl_lets_others_write(path)) {
    found.flaw = fmt::format("{} has an access control list that lets others than root change it", path);
    found.fix = fmt::format("run 'chmod go-w {}'", path);
  }
}

std::optional<std::string> read_if_trusted(const std::string& path, const CheckedPath& found,
                                           std::size_t limit) {
  if (!found.flaw.empty()) throw Error(fmt::format("cannot trust {}", path), found.flaw, found.fix);
  return read_file(found.resolved, limit);
}

}  // namespace

bool is_rootless() {
  if (::geteuid() != 0) return true;
  static const bool in_user_namespace = [] {
    const auto map = read_file("/proc/self/uid_map", 1 << 16);
    return map && split(*map, " \n") != std::vector<std::string_view>{"0", "0", "4294967295"};
  }();
  return in_user_namespace;
}

std::optional<CheckedPath> PathChecker::check(const std::string& path, Owner owner) {
  return walk_to(path, owner, rootless_);
}

std::optional<CheckedPath> PathChecker::walk_to(const std::string& path, Owner owner, bool closed_is_absent) {
  CheckedPath found;
  PathWalk walk(path);
  while (const auto name = walk.next()) {
    const std::string here = clean_path(found.resolved + "/" + *name);
    if (!walk.done() && safe_folders_.contains(here)) {
      found.resolved = here;
      continue;
    }
    if (::lstat(here.c_str(), &found.status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR || (errno == EACCES && closed_is_absent)) return std::nullopt;
      throw os_error("examine", here);
    }
    const bool is_link = S_ISLNK(found.status.st_mode);
    const bool owner_is_trusted =
        found.status.st_uid == 0 ||
        (!is_link && (found.status.st_uid == trusted_user_ || (walk.done() && owner == Owner::anyone)));
    if (found.flaw.empty() && !rootless_) note_flaw(found, here, walk.done(), owner_is_trusted);
    if (is_link) {
      const auto target = read_link(here);
      if (!target) throw os_error("examine", here);
      if (!walk.follow(*target)) throw os_error("examine", path, ELOOP);
      if (target->starts_with('/')) found.resolved.clear();
      continue;
    }
    if (!walk.done() && found.flaw.empty() && S_ISDIR(found.status.st_mode)) safe_folders_.insert(here);
    found.resolved = here;
  }
  if (found.resolved.empty()) return std::nullopt;
  return found;
}

std::optional<std::string> PathChecker::read(const std::string& path, std::size_t limit) {
  const auto found = walk_to(path, Owner::root, false);
  return found ? read_if_trusted(path, *found, limit) : std::nullopt;
}

std::optional<std::string> PathChecker::read_vendor_file(const std::string& path, std::size_t limit) {
  const auto found = check(path);
  return found && !S_ISDIR(found->status.st_mode) ? read_if_trusted(path, *found, limit) : std::nullopt;
}

}  // namespace vnpu
