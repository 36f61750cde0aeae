#pragma once

#include <sys/types.h>

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "core/base/unique_fd.hpp"
#include "core/driver/driver.hpp"

namespace vnpu {

// Reaches libdcmi through a child process with a deadline and a clean environment, because the library can
// hang, print, crash and run commands. The child starts at the first call and serves all that follow.
class ChildDriver final : public Driver {
 public:
  ChildDriver(std::string driver_prefix, std::chrono::seconds timeout);
  ChildDriver(const ChildDriver&) = delete;
  ChildDriver& operator=(const ChildDriver&) = delete;
  ~ChildDriver() override;

  // Forks now, for a caller that is about to confine itself. The child loads nothing until the first call.
  void fork_early();

  [[nodiscard]] Inventory inventory() override;
  [[nodiscard]] Topology topology() override;
  [[nodiscard]] ChipReadings readings(int chip, ReadingScope scope) override;
  [[nodiscard]] ChipSlices slices(int chip) override;
  void create_slice(int id, const std::string& template_name) override;
  void destroy_slice(int id) override;
  void set_share_mode(int chip, bool shared) override;
  [[nodiscard]] Process worker() override;

 private:
  nlohmann::json call(const std::string& what, const nlohmann::json& request);
  std::string read_answer(const std::string& what);
  [[noreturn]] void become_child(int channel) const noexcept;
  // Kills the child and says how it ended.
  std::string stop();

  std::string driver_prefix_;
  std::chrono::seconds timeout_;
  std::string program_;
  UniqueFd channel_;
  pid_t child_ = 0;
  bool lost_ = false;  // After a hang or crash, further calls fail at once instead of waiting again.
};

}  // namespace vnpu
