#pragma once

#include <cstddef>
#include <cstdint>

#include "libvnpu/common/fault.hpp"
#include "libvnpu/common/file.hpp"

namespace vnpu::limiter {

struct SharedPaths {
  const char* limits;
  const char* folder;
  const char* file;
};

struct SharedFormat {
  std::size_t size;
  // Tells the users of one kind of file from those of another.
  std::int64_t kind;
  void (*initialise)(void* contents);
  // `in_use` is false when no process has the file mapped, so that starting afresh would lose nothing.
  bool (*is_sound)(const void* contents, bool in_use);
};

// A file that all NPU processes of a container map. Anyone in the container can delete or damage it, and a
// fresh one beside the old would double the limit. So each user also holds a lock on the limits file, which
// is read-only, at an offset that names its shared file; a file is only made anew when nobody holds such a
// lock.
//
// It has no destructor, since other threads may use it while the process exits.
class SharedFile {
 public:
  [[nodiscard]] Fault attach(const SharedPaths& paths, const SharedFormat& format);

  // In the child of a fork, which has inherited the mapping but no lock.
  void forget();

  [[nodiscard]] void* contents() const { return contents_; }
  [[nodiscard]] bool is_same_as(const File& file) const { return file.status().st_ino == inode_; }

 private:
  [[nodiscard]] Fault attach_in_turn(const SharedPaths& paths, const SharedFormat& format);
  [[nodiscard]] Fault open_existing(const char* path, const SharedFormat& format, bool in_use);
  [[nodiscard]] bool create(const char* path, const SharedFormat& format);
  [[nodiscard]] bool map(const File& file, std::size_t size);

  void* contents_ = nullptr;
  std::size_t size_ = 0;
  ino_t inode_ = 0;
};

// Keeps the file's locks until this process exits or calls exec, whatever descriptors it closes. A forked
// child does not inherit that hold.
[[nodiscard]] bool hold_locks_for_life(const File& file);

}  // namespace vnpu::limiter
