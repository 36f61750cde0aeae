#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace vnpu {

// Asks until the answer is yes or the time is up, soon at first and then less often. Returns the last answer.
template <class Condition>
bool wait_until(std::chrono::milliseconds limit, const Condition& condition) {
  using std::chrono::microseconds;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (microseconds pause(250); !condition(); pause = std::min(pause * 2, microseconds(25'000))) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace vnpu
