#pragma once

#include <ucontext.h>

#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "libvnpu/compute/metering.hpp"
#include "sim/machine/timeline.hpp"

namespace vnpu::model {

using limiter::microsecond;
using limiter::millisecond;
using limiter::Nanos;
using limiter::second;

class Process;
using Program = std::function<void(Process&)>;
using Graph = std::vector<sim::Task>;

// This is what all processes of a virtual host have in common.
struct Machine {
  Nanos now = 1000 * second;
  sim::Timelines chips;
  sim::Signals signals;
  std::vector<std::unique_ptr<Process>> processes;
  std::minstd_rand random{1};
  // A sleeping process runs again after this time, and up to half as much more.
  Nanos wake_delay = 70 * microsecond;
  std::uint64_t wake_ups = 0;
};

// This is one single-threaded process with one stream, in virtual time. It is a coroutine, which runs only
// inside resume(), and it meets the compute library where the hooks would.
class Process {
 public:
  struct Setup {
    std::string root;  // This is empty for a process without the library.
    int chip = 0;
    sim::Account* account = nullptr;
    Program program;
  };

  Process(Machine& machine, Setup setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() = default;

  // A program makes these calls.
  void launch(Nanos kernel);
  void replay(const Graph& graph);
  void post(std::uint32_t signal);
  void wait_for(std::uint32_t signal);
  void synchronise();
  void work_on_host(Nanos time);
  [[nodiscard]] Nanos now() const { return machine_.now; }
  [[nodiscard]] std::minstd_rand& random() { return machine_.random; }
  // Programs that wait for results by a blocking copy do so unseen by the library.
  bool hides_its_waits = false;

  // The host makes these calls.
  void resume();
  void kill();
  [[nodiscard]] Nanos runs_at() const { return is_paused ? INT64_MAX : runs_at_; }
  [[nodiscard]] const Setup& setup() const { return setup_; }
  bool is_paused = false;

  // The stand-ins for the library's clock and runtime make these calls.
  [[nodiscard]] static Process& current();
  void sleep_until(Nanos time, const void* watched_word = nullptr, std::uint32_t seen = 0);
  void wake_watchers();
  void submit(sim::Task task);
  [[nodiscard]] sim::EventTimes& current_event_times();

 private:
  void yield_until(Nanos time);

  Machine& machine_;
  Setup setup_;
  std::unique_ptr<limiter::Metering> metering_;
  sim::EventTimes events_;
  sim::Stream stream_;
  Nanos runs_at_;
  const void* watched_word_ = nullptr;
  std::uint32_t seen_ = 0;
  std::vector<char> stack_;
  ucontext_t context_{};
  ucontext_t host_context_{};
};

}  // namespace vnpu::model
