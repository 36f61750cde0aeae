#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vnpu {

// Runs reads that may never return, such as those in a container whose file system hangs. They run in child
// processes, because a thread that is stuck in the kernel would keep its whole process from ending.
class ForkedReader {
 public:
  static constexpr std::size_t largest_answer = 32 << 10;

  struct Read {
    std::string key;                   // The key recognises this read in a later round.
    std::function<std::string()> run;  // This runs in a child, so only its result comes back.
  };

  // A round ends when no answer has come for as long as `patience`.
  explicit ForkedReader(std::chrono::milliseconds patience = std::chrono::seconds(1)) : patience_(patience) {}
  ForkedReader(const ForkedReader&) = delete;
  ForkedReader& operator=(const ForkedReader&) = delete;
  ~ForkedReader();

  // Returns each read's answer, or nothing for one that hangs or throws. A read that still hangs from an
  // earlier round is not started again, and costs no time.
  [[nodiscard]] std::vector<std::optional<std::string>> run(const std::vector<Read>& reads);

 private:
  void forget_finished(const std::vector<Read>& reads);

  std::chrono::milliseconds patience_;
  std::map<pid_t, std::string> stuck_;  // These are the children of earlier rounds, with their reads' keys.
};

}  // namespace vnpu
