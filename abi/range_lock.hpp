#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

// These locks on a range of a file belong to the open file, and not to a process id or a descriptor. A
// mapping keeps the file open, so such a lock can last exactly as long as an address space.
namespace vnpu::limiter {

enum class LockKind : short { shared = F_RDLCK, exclusive = F_WRLCK, none = F_UNLCK };

struct FileRange {
  std::int64_t start;
  std::int64_t length = 1;
};

// These are F_OFD_GETLK and F_OFD_SETLK, which the headers of glibc 2.17 lack.
inline constexpr int test_lock_command = 36;
inline constexpr int set_lock_command = 37;

inline struct flock describe_lock(LockKind kind, FileRange range) {
  return {.l_type = static_cast<short>(kind),
          .l_whence = SEEK_SET,
          .l_start = range.start,
          .l_len = range.length};
}

// This call never waits for a lock.
inline bool set_lock(int fd, LockKind kind, FileRange range) {
  struct flock lock = describe_lock(kind, range);
  return syscall(SYS_fcntl, fd, set_lock_command, &lock) == 0;
}

// Tells whether another open file stands in the way of this lock, without taking it. If the test fails, the
// answer is yes.
inline bool lock_is_blocked(int fd, LockKind kind, FileRange range) {
  struct flock lock = describe_lock(kind, range);
  return syscall(SYS_fcntl, fd, test_lock_command, &lock) != 0 || lock.l_type != F_UNLCK;
}

}  // namespace vnpu::limiter
