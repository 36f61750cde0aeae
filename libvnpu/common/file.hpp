#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace vnpu::limiter {

// The result is all zeros if the descriptor is not open. libc has no symbol for fstat before glibc 2.33.
inline struct stat status_of(int fd) {
  struct stat result {};
  syscall(SYS_fstat, fd, &result);
  return result;
}

// This class owns an open file. It makes plain system calls, because libc's wrappers are cancellation points
// and a cancelled thread would keep our locks.
class File {
 public:
  File(const char* path, int flags)
      : fd_(static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NONBLOCK, 0600))) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (fd_ >= 0) syscall(SYS_close, fd_);
  }

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int fd() const { return fd_; }
  void keep_open() { fd_ = -1; }

  [[nodiscard]] struct stat status() const { return status_of(fd_); }

 private:
  int fd_;
};

}  // namespace vnpu::limiter
