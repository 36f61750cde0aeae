#include "libvnpu/common/shared_file.hpp"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>

#include "abi/range_lock.hpp"
#include "libvnpu/common/truncation_guard.hpp"

namespace vnpu::limiter {
namespace {

constexpr std::int64_t offsets_per_kind = std::int64_t{1} << 48;

FileRange users_of_any_file(const SharedFormat& format) {
  return {format.kind * offsets_per_kind, offsets_per_kind};
}

FileRange users_of_file(const SharedFormat& format, ino_t inode) {
  return {format.kind * offsets_per_kind + static_cast<std::int64_t>(inode % offsets_per_kind)};
}

bool has_users(const File& limits, FileRange users) {
  // To the kernel, a range without a length reaches to the end of the file.
  return users.length != 0 && lock_is_blocked(limits.fd(), LockKind::exclusive, users);
}

// The file gets its name only after its mode, so that other users never find it closed to them.
void create_empty_file(const char* path) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  std::array<char, 128> draft;
  std::snprintf(draft.data(), draft.size(), "%s.%ld.%ld", path, syscall(SYS_gettid), time.tv_nsec);
  const File file(draft.data(), O_RDWR | O_CREAT | O_EXCL);
  if (!file) return;
  if (fchmod(file.fd(), 0666) == 0) syscall(SYS_linkat, AT_FDCWD, draft.data(), AT_FDCWD, path, 0);
  unlink(draft.data());
}

// Every page is claimed now, because a full tmpfs would otherwise show up later as a bus error.
Fault claim_pages(const File& file, std::size_t size) {
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  // Growing a file beyond this limit would kill the program with SIGXFSZ.
  if (file.status().st_size < static_cast<off_t>(size) && file_size.rlim_cur < size)
    return Fault::file_size_limit;
  while (syscall(SYS_fallocate, file.fd(), 0, off_t{0}, size) != 0) {
    if (errno != EINTR) return Fault::ledger_unavailable;
  }
  return Fault::none;
}

// The wait is bounded, since the holder of the lock may have been stopped.
bool lock_within_two_seconds(const File& directory) {
  constexpr timespec nap{.tv_nsec = 5'000'000};
  for (int tries = 0; tries < 400; ++tries) {
    if (flock(directory.fd(), LOCK_EX | LOCK_NB) == 0) return true;
    syscall(SYS_nanosleep, &nap, nullptr);
  }
  return false;
}

}  // namespace

bool hold_locks_for_life(const File& file) {
  void* anchor = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.fd(), 0);
  if (anchor == MAP_FAILED) return false;
  if (madvise(anchor, 1, MADV_DONTFORK) == 0) return true;
  munmap(anchor, 1);
  return false;
}

Fault SharedFile::attach(const SharedPaths& paths, const SharedFormat& format) {
  File limits(paths.limits, O_RDONLY);
  if (!limits) return fault_of_failed_open(Fault::limits_unreadable);
  if (!set_lock(limits.fd(), LockKind::none, users_of_any_file(format))) return Fault::no_file_locks;

  Fault fault = open(limits, paths.file, format);
  if (fault == Fault::ledger_damaged && !has_users(limits, users_of_any_file(format)))
    fault = replace(limits, paths, format);
  if (fault == Fault::none) fault = join_users(limits, format);
  if (fault == Fault::none) {
    // On overlayfs a mapping holds the file underneath, and not the one that carries the lock.
    limits.keep_open();
  } else {
    // Closing is not enough, since a child that another thread is spawning shares the descriptor.
    set_lock(limits.fd(), LockKind::none, users_of_any_file(format));
    forget();
  }
  return fault;
}

Fault SharedFile::open(const File& limits, const char* path, const SharedFormat& format) {
  forget();
  const bool in_use = has_users(limits, users_of_any_file(format));
  if (!in_use && access(path, F_OK) != 0) create_empty_file(path);
  const File file(path, O_RDWR | O_NOFOLLOW);
  if (!file) {
    return fault_of_failed_open(errno == ENOENT && !in_use ? Fault::ledger_unavailable
                                                           : Fault::ledger_damaged);
  }
  if (!S_ISREG(file.status().st_mode)) return Fault::ledger_damaged;
  if (const Fault fault = in_use ? Fault::none : claim_pages(file, format.size); fault != Fault::none)
    return fault;
  if (file.status().st_size < static_cast<off_t>(format.size)) return Fault::ledger_damaged;
  if (!map(file, format.size)) return Fault::no_host_memory;
  if (!in_use && *static_cast<const SharedWord*>(contents_) == 0) format.initialise(contents_);
  return format.is_sound(contents_, in_use) ? Fault::none : Fault::ledger_damaged;
}

// Processes take turns at replacing a damaged file, so that none removes the sound file of another.
Fault SharedFile::replace(const File& limits, const SharedPaths& paths, const SharedFormat& format) {
  const File directory(paths.folder, O_RDONLY | O_DIRECTORY);
  if (!directory) return fault_of_failed_open(Fault::ledger_unavailable);
  const bool has_turn = lock_within_two_seconds(directory);
  Fault fault = open(limits, paths.file, format);
  if (!has_turn) return fault;
  if (fault == Fault::ledger_damaged && !has_users(limits, users_of_any_file(format))) {
    forget();
    fault = unlink(paths.file) == 0 ? open(limits, paths.file, format) : Fault::ledger_unavailable;
  }
  flock(directory.fd(), LOCK_UN);
  return fault;
}

// A process takes its own lock before it looks for users of other files. Of two processes that arrive with
// different files at once, at least one therefore sees the other.
Fault SharedFile::join_users(const File& limits, const SharedFormat& format) const {
  const FileRange all = users_of_any_file(format);
  const FileRange ours = users_of_file(format, inode_);
  if (!set_lock(limits.fd(), LockKind::shared, ours)) return Fault::no_file_locks;
  if (has_users(limits, {all.start, ours.start - all.start}) ||
      has_users(limits, {ours.start + 1, all.start + all.length - ours.start - 1})) {
    return Fault::ledger_damaged;
  }
  return hold_locks_for_life(limits) ? Fault::none : Fault::no_host_memory;
}

bool SharedFile::is_open_as(int fd) const {
  const struct stat status = status_of(fd);
  return status.st_dev == file_system_ && status.st_ino == inode_;
}

bool SharedFile::map(const File& file, std::size_t size) {
  void* contents = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd(), 0);
  if (contents == MAP_FAILED) return false;
  guard_against_truncation(contents, size);
  contents_ = contents;
  size_ = size;
  const struct stat status = file.status();
  file_system_ = status.st_dev;
  inode_ = status.st_ino;
  return true;
}

void SharedFile::forget() {
  if (contents_ == nullptr) return;
  stop_guarding(contents_);
  munmap(contents_, size_);
  contents_ = nullptr;
}

}  // namespace vnpu::limiter
