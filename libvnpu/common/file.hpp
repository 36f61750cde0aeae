#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace vnpu::limiter {

// An open file. Plain system calls, because libc's wrappers are cancellation points (a cancelled thread would
// keep our locks) and because fstat is no symbol before glibc 2.33.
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

  // All zero if the file is not open.
  [[nodiscard]] struct stat status() const {
    struct stat result {};
    syscall(SYS_fstat, fd_, &result);
    return result;
  }

 private:
  int fd_;
};

}  // namespace vnpu::limiter
