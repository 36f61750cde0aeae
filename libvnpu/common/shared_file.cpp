#include "libvnpu/common/shared_file.hpp"

#include <sys/file.h>
#include <sys/mman.h>

#include <cerrno>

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

}  // namespace

bool hold_locks_for_life(const File& file) {
  void* anchor = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.fd(), 0);
  if (anchor == MAP_FAILED) return false;
  if (madvise(anchor, 1, MADV_DONTFORK) == 0) return true;
  munmap(anchor, 1);
  return false;
}

Fault SharedFile::attach(const SharedPaths& paths, const SharedFormat& format) {
  // Newcomers take turns. The kernel ends the turn of one that is killed.
  const File folder(paths.folder, O_RDONLY | O_DIRECTORY);
  while (flock(folder.fd(), LOCK_EX) != 0) {
    if (errno != EINTR) return Fault::ledger_unavailable;
  }
  const Fault fault = attach_in_turn(paths, format);
  if (fault != Fault::none) forget();
  // Closing is not enough: a child that another thread is spawning shares the descriptor.
  flock(folder.fd(), LOCK_UN);
  return fault;
}

Fault SharedFile::attach_in_turn(const SharedPaths& paths, const SharedFormat& format) {
  File limits(paths.limits, O_RDONLY);
  if (!limits) return Fault::limits_unreadable;
  const bool in_use = lock_is_blocked(limits.fd(), LockKind::exclusive, users_of_any_file(format));
  if (!set_lock(limits.fd(), LockKind::none, users_of_any_file(format))) return Fault::no_file_locks;

  if (const Fault fault = open_existing(paths.file, format, in_use); fault != Fault::none) {
    if (in_use) return fault;
    if (!create(paths.file, format)) return Fault::ledger_unavailable;
  }
  const FileRange ours = users_of_file(format, inode_);
  // Users that hold no lock at our offset have another file. If the last one has just left, none is left at
  // all.
  if (!lock_is_blocked(limits.fd(), LockKind::exclusive, ours) &&
      lock_is_blocked(limits.fd(), LockKind::exclusive, users_of_any_file(format))) {
    return Fault::ledger_damaged;
  }
  if (!set_lock(limits.fd(), LockKind::shared, ours)) return Fault::no_file_locks;
  if (!hold_locks_for_life(limits)) return Fault::no_host_memory;
  // On overlayfs a mapping holds the file underneath, not the one that carries the lock.
  limits.keep_open();
  return Fault::none;
}

Fault SharedFile::open_existing(const char* path, const SharedFormat& format, bool in_use) {
  const File file(path, O_RDWR | O_NOFOLLOW);
  if (!file) return errno == ENOENT ? Fault::ledger_damaged : Fault::ledger_unavailable;
  if (file.status().st_size != static_cast<off_t>(format.size)) return Fault::ledger_damaged;
  if (!map(file, format.size)) return Fault::ledger_unavailable;
  return format.is_sound(contents_, in_use) ? Fault::none : Fault::ledger_damaged;
}

bool SharedFile::create(const char* path, const SharedFormat& format) {
  forget();
  unlink(path);
  const File file(path, O_RDWR | O_CREAT | O_EXCL);
  // Every page is claimed now: a full tmpfs would otherwise show up later, as a fault.
  if (fchmod(file.fd(), 0666) != 0 || syscall(SYS_fallocate, file.fd(), 0, off_t{0}, format.size) != 0 ||
      !map(file, format.size)) {
    return false;
  }
  format.initialise(contents_);
  return true;
}

bool SharedFile::map(const File& file, std::size_t size) {
  void* contents = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd(), 0);
  if (contents == MAP_FAILED) return false;
  guard_against_truncation(contents, size);
  contents_ = contents;
  size_ = size;
  inode_ = file.status().st_ino;
  return true;
}

void SharedFile::forget() {
  if (contents_ == nullptr) return;
  guard_against_truncation(nullptr, 0);
  munmap(contents_, size_);
  contents_ = nullptr;
}

}  // namespace vnpu::limiter
