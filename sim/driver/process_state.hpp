#pragma once

#include <pthread.h>

#include <mutex>

namespace vnpu::sim {

// This class gives locked access to a library's one State. The state is never destroyed, since calls may come
// while the process exits. A forked child inherits nothing from the driver, so State::after_fork() runs first
// in the child.
template <typename State>
class Locked {
 public:
  Locked() : lock_(instance().mutex) {}
  State* operator->() const { return &instance().state; }
  State& operator*() const { return instance().state; }

  // Call this while the library loads. The libraries below it have called it by then, so a fork takes the
  // locks from the top library down.
  static void guard_forks() {
    const auto in_child = [] {
      instance().state.after_fork();
      instance().mutex.unlock();
    };
    ::pthread_atfork([] { instance().mutex.lock(); }, [] { instance().mutex.unlock(); }, in_child);
  }

 private:
  struct Instance {
    std::mutex mutex;
    State state;
  };
  static Instance& instance() {
    static auto* const only = new Instance;
    return *only;
  }

  std::lock_guard<std::mutex> lock_;
};

}  // namespace vnpu::sim
