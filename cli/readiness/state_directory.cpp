#include "cli/readiness/state_directory.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>

#include "core/base/files.hpp"
#include "core/lease/file_lock.hpp"
#include "core/sharing/paths.hpp"

namespace vnpu {
namespace {

// A lease is replaced through a second copy, and the first start also makes directories and small records.
constexpr std::size_t bytes_for_a_lease = 24 << 10;
constexpr std::size_t inodes_for_a_lease = 8;
// The lock is never held across a driver call or a sync, so a working holder needs milliseconds.
constexpr std::chrono::seconds lease_lock_watch{5};
constexpr std::chrono::seconds stopped_holder_watch{1};

// A file system may keep blocks back or have quotas, so only a write tells. A file without a name changes no
// directory, and is gone when it is closed.
int errno_of_trial_write(const std::string& directory, std::size_t bytes) {
  const UniqueFd file(::open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  const int code = file ? ::posix_fallocate(file.get(), 0, static_cast<off_t>(bytes)) : errno;
  return code == ENOSPC || code == EDQUOT ? code : 0;
}

// Returns the errno with which a start would fail in this directory, or 0.
int errno_of_writing(const std::string& directory, std::size_t bytes) {
  struct statvfs space {};
  if (::access((directory + "/").c_str(), W_OK) != 0 || ::statvfs(directory.c_str(), &space) != 0)
    return errno;
  if (space.f_blocks != 0 && space.f_bfree * space.f_frsize < bytes) return ENOSPC;
  if (space.f_files != 0 && space.f_ffree < inodes_for_a_lease) return ENOSPC;
  return errno_of_trial_write(directory, bytes);
}

std::string fix_for_directory(const std::string& directory, int code) {
  std::string usual = os_error("write to", directory, code).fix();
  if (code == EROFS) {
    return fmt::format(
        R"sh({}; unless 'dmesg' shows disk errors, run: sudo mount -o remount,rw "$(findmnt -no TARGET -T {})")sh",
        usual, directory);
  }
  if (code == ENOSPC || code == EDQUOT)
    return fmt::format("{0}; 'df -h {1}' and 'df -i {1}' show what has run out", usual, directory);
  if (code == ENOENT) return fmt::format("mount or create what the symbolic link {} leads to", directory);
  if (code == ENOTDIR) return fmt::format("move that file away: sudo mv {0} {0}.old", directory);
  return usual;
}

}  // namespace

std::optional<Refusal> state_directory_fault(const LeaseStore& store, std::size_t container_bytes) {
  std::string checked;
  for (const char* part : {"/containers", "/leases", "/locks"}) {
    // A start makes the directories that do not exist yet.
    std::string directory = store.folder() + part;
    while (!stat_path(directory) && !read_link(directory) && directory != "/")
      directory = parent_path(directory);
    const std::size_t bytes = bytes_for_a_lease + (checked.empty() ? container_bytes : 0);
    if (std::exchange(checked, directory) == directory) continue;
    if (const int code = errno_of_writing(directory, bytes); code != 0) {
      return Refusal{RefusalKind::host_fault, "cannot write to the state directory " + store.folder(),
                     std::strerror(code), fix_for_directory(directory, code)};
    }
  }
  return std::nullopt;
}

std::optional<Refusal> lease_lock_fault(const LeaseStore& store) {
  const std::string path = store.folder() + "/locks/leases";
  const UniqueFd file(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  // A start makes a lock that is absent, and the other two are faults of the directory.
  if (!file && errno != ENOENT && errno != ENOTDIR && errno != EROFS) {
    return Refusal{RefusalKind::host_fault, "cannot lock " + path, std::strerror(errno),
                   "remove what is in the lock's place: sudo rm -r " + path};
  }
  try {
    if (!file || lock_file(file.get(), path, lease_lock_watch)) return std::nullopt;
    return held_too_long(path, lease_lock_watch);
  } catch (const Error& error) {
    return error.refusal();
  }
}

std::optional<Refusal> sharing_lock_fault() {
  return stopped_lock_holder(sharing_root, stopped_holder_watch);
}

std::vector<Refusal> slice_lock_faults(const LeaseStore& store, const std::vector<int>& slices) {
  std::vector<Refusal> faults;
  for (const int slice : slices) {
    if (auto fault = stopped_lock_holder(fmt::format("{}/locks/slice-{}", store.folder(), slice),
                                         stopped_holder_watch))
      faults.push_back(std::move(*fault));
  }
  return faults;
}

}  // namespace vnpu
