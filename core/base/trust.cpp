#include "core/base/trust.hpp"

#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/path_walk.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

void note_flaw(CheckedPath& found, const std::string& path, bool last, PathChecker::Owner owner) {
  const struct stat& status = found.status;
  const bool is_link = S_ISLNK(status.st_mode);
  const bool others_write =
      (status.st_mode & S_IWOTH) != 0 || ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0);
  // In a sticky folder such as /tmp, others cannot replace an entry of root's.
  const bool protects_entries = !last && (status.st_mode & S_ISVTX) != 0;
  if (status.st_uid != 0 && (owner == PathChecker::Owner::root || !last || is_link)) {
    found.flaw = fmt::format("{} belongs to uid {}", path, status.st_uid);
    found.fix = fmt::format("run 'chown -h root {}'", path);
  } else if (others_write && !is_link && !protects_entries) {
    found.flaw =
        fmt::format("{} has mode {:04o}, so others than root can change it", path, status.st_mode & 07777);
    found.fix = fmt::format("run 'chmod go-w {}'", path);
  }
}

}  // namespace

bool is_rootless() {
  if (::geteuid() != 0) return true;
  const auto map = read_file("/proc/self/uid_map", 1 << 16);
  return map && split(*map, " \n") != std::vector<std::string_view>{"0", "0", "4294967295"};
}

std::optional<CheckedPath> PathChecker::check(const std::string& path, Owner owner) {
  CheckedPath found;
  PathWalk walk(path);
  while (const auto name = walk.next()) {
    const std::string here = clean_path(found.resolved + "/" + *name);
    if (!walk.done() && safe_folders_.contains(here)) {
      found.resolved = here;
      continue;
    }
    if (::lstat(here.c_str(), &found.status) != 0) return std::nullopt;
    if (found.flaw.empty() && !rootless_) note_flaw(found, here, walk.done(), owner);
    if (S_ISLNK(found.status.st_mode)) {
      const auto target = read_link(here);
      if (!target || !walk.follow(*target)) return std::nullopt;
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
  const auto found = check(path);
  if (!found) return std::nullopt;
  if (!found->flaw.empty()) throw Error(fmt::format("cannot trust {}", path), found->flaw, found->fix);
  return read_file(found->resolved, limit);
}

}  // namespace vnpu
