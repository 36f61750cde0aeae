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

// The first word of a shared file is its magic number, which is zero until the file has been initialised.
struct SharedFormat {
  std::size_t size;
  // This number tells the users of one kind of file from those of another.
  std::int64_t kind;
  // Several processes may run this at once, and a stopped one may finish long after the others have begun to
  // use the file. So it must only change words that are still zero (fill_if_blank), and set the magic last.
  void (*initialise)(void* contents);
  // `in_use` is false when no process has the file mapped, so that starting afresh would lose nothing.
  bool (*is_sound)(const void* contents, bool in_use);
};

// This is a file that all NPU processes of a container map. Anyone in the container can delete or damage it,
// and a fresh file beside the old one would double the limit. So each user also holds a lock on the read-only
// limits file, at an offset that names its shared file, and a file is only made anew when nobody holds such a
// lock.
//
// No process waits for another to make or initialise the file, so a stopped process holds nobody up.
// The class has no destructor, since other threads may use it while the process exits.
class SharedFile {
 public:
  [[nodiscard]] Fault attach(const SharedPaths& paths, const SharedFormat& format);

  // The child of a fork calls this, because it has inherited the mapping but no lock.
  void forget();

  [[nodiscard]] void* contents() const { return contents_; }
  [[nodiscard]] bool is_open_as(int fd) const;

 private:
  [[nodiscard]] Fault open(const File& limits, const char* path, const SharedFormat& format);
  [[nodiscard]] Fault replace(const File& limits, const SharedPaths& paths, const SharedFormat& format);
  [[nodiscard]] Fault join_users(const File& limits, const SharedFormat& format) const;
  [[nodiscard]] bool map(const File& file, std::size_t size);

  void* contents_ = nullptr;
  std::size_t size_ = 0;
  dev_t file_system_ = 0;
  ino_t inode_ = 0;
};

// Keeps the file's locks until this process exits or calls exec, whatever descriptors it closes. A forked
// child does not inherit that hold.
[[nodiscard]] bool hold_locks_for_life(const File& file);

}  // namespace vnpu::limiter
