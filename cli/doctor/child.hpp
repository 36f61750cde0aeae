#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "core/base/unique_fd.hpp"

namespace vnpu::doctor {

// This is a forked child for work that changes a process for good or may hang. Its standard input and output
// are a channel to us, so it sees the end of its input when we let go or are killed.
class Child {
 public:
  explicit Child(const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Returns the child's next line, or nothing if the child ends or the time is up first.
  [[nodiscard]] std::optional<std::string> read_line(std::chrono::seconds timeout);
  void tell(char step);
  // Ends the child's input.
  void dismiss();
  [[nodiscard]] pid_t pid() const { return pid_; }

  // The child calls these two.
  static void say(const std::string& line);
  static void await_dismissal();

 private:
  UniqueFd channel_;
  pid_t pid_ = 0;
};

}  // namespace vnpu::doctor
