#pragma once

#include <sys/types.h>

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "core/base/unique_fd.hpp"
#include "core/driver/driver.hpp"

namespace vnpu {

// Reaches libdcmi through a child process with a deadline and a clean environment, because the library can
// hang, print, crash and run commands. The child starts at the first call, and is replaced after a hang or
// a crash. One thread at a time may use an object; other threads of the process are no danger.
class ChildDriver final : public Driver {
 public:
  ChildDriver(std::string driver_prefix, std::chrono::seconds timeout);
  ChildDriver(const ChildDriver&) = delete;
  ChildDriver& operator=(const ChildDriver&) = delete;
  ~ChildDriver() override;

  // Starts this many children now, for a caller that is about to confine itself and so can start no more.
  // They are used one after another, and load nothing until their first call. Returns the pids of those that
  // started.
  [[nodiscard]] std::vector<pid_t> start_children_in_advance(std::size_t count);

  std::map<int, int> list_chips() override;
  [[nodiscard]] ChipReport report(int chip, ShortWait wait) override;
  [[nodiscard]] Topology topology(const std::vector<int>& chips, ShortWait wait) override;
  [[nodiscard]] ChipReadings readings(int chip, ReadingScope scope) override;
  [[nodiscard]] ChipSlices slices(int chip, ShortWait wait) override;
  [[nodiscard]] int create_slice(int id, const std::string& template_name) override;
  void destroy_slice(int id) override;
  void set_share_mode(int chip, bool shared) override;
  [[nodiscard]] Process worker() override;
  void restart() override;

 private:
  struct IdleChild {
    pid_t pid = 0;
    UniqueFd channel;
  };

  [[nodiscard]] IdleChild spawn_child();
  void start_child();
  void take_idle_child();
  [[nodiscard]] bool can_replace_child() const { return !no_more_children_ || !idle_.empty(); }
  nlohmann::json call(const std::string& what, const nlohmann::json& request, ShortWait wait = std::nullopt);
  nlohmann::json exchange(const std::string& what, const nlohmann::json& request, ShortWait wait);
  std::string read_answer(const std::string& what, std::chrono::milliseconds wait);
  void dismiss_child();
  // Kills the child and says how it ended.
  std::string kill_child();

  std::string driver_prefix_;
  std::chrono::seconds timeout_;
  UniqueFd channel_;
  pid_t child_ = 0;
  bool initialised_ = false;
  std::vector<pid_t> unreaped_;  // Children that were killed, and are stuck in the kernel module.
  std::vector<IdleChild> idle_;
  std::optional<Refusal> no_more_children_;  // What a call reports once those started in advance are used up.
};

}  // namespace vnpu
