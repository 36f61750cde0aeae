#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

// These locks work between the threads of one process. They need no libpthread, and are zero when free, so
// the child of a fork can simply renew them.
namespace vnpu::limiter {

// This lock serves threads in order of arrival. Otherwise a thread that sleeps for the compute cap while it
// holds the lock would take it again and again.
class Mutex {
 public:
  void lock() {
    const std::uint32_t ticket = next_ticket_++;
    for (std::uint32_t served = served_; served != ticket; served = served_) {
      syscall(SYS_futex, &served_, FUTEX_WAIT_PRIVATE, served, nullptr);
    }
  }

  [[nodiscard]] bool try_lock() {
    std::uint32_t ticket = served_;
    return next_ticket_.compare_exchange_strong(ticket, ticket + 1);
  }

  void unlock() {
    if (++served_ != next_ticket_) syscall(SYS_futex, &served_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  void renew() { served_ = next_ticket_ = 0; }

 private:
  std::atomic<std::uint32_t> next_ticket_ = 0;
  std::atomic<std::uint32_t> served_ = 0;
};

// This lock guards a few instructions on a hot path. Unlocking is a plain store, which halves the cost.
class BriefMutex {
 public:
  void lock() {
    if (is_held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      wait_and_lock();
    }
  }

  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait_and_lock() {
    constexpr timespec nap{.tv_nsec = 20'000};
    do {
      // A holder that takes longer than this has been preempted, so spinning would not help.
      for (int looks = 0; is_held_.load(std::memory_order_relaxed); ++looks) {
        if (looks >= 1000) syscall(SYS_nanosleep, &nap, nullptr);
      }
    } while (is_held_.exchange(true, std::memory_order_acquire));
  }

  std::atomic<bool> is_held_ = false;
};

template <typename Lockable>
class Locked {
 public:
  explicit Locked(Lockable& mutex) : mutex_(mutex) { mutex_.lock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { mutex_.unlock(); }

 private:
  Lockable& mutex_;
};

}  // namespace vnpu::limiter
