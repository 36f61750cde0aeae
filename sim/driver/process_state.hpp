#pragma once

#include <pthread.h>

#include <mutex>

namespace vnpu::sim {

// Locked access to a library's one State. It is never destroyed, since calls may come while the process
// exits. A forked child inherits nothing from the driver, so there State::after_fork() runs first.
template <typename State>
class Locked {
 public:
  Locked() : lock_(instance().mutex) {}
  State* operator->() const { return &instance().state; }
  State& operator*() const { return instance().state; }

  // Call it while the library loads. The libraries below have done so by then, so fork locks from the top
  // down.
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
