#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vnpu {

// The components of a path that are still to be resolved, as links add more.
class PathWalk {
 public:
  explicit PathWalk(std::string_view path) { push(path); }

  [[nodiscard]] bool done() const { return pending_.empty(); }

  [[nodiscard]] std::optional<std::string> next() {
    if (done()) return std::nullopt;
    std::string name = std::move(pending_.back());
    pending_.pop_back();
    return name;
  }

  // Puts a link's target next. False once there have been as many links as Linux itself follows.
  [[nodiscard]] bool follow(std::string_view target) {
    push(target);
    return ++links_ <= 40;
  }

 private:
  void push(std::string_view path) {
    while (!path.empty()) {
      const std::size_t start = path.rfind('/') + 1;
      if (start < path.size()) pending_.emplace_back(path.substr(start));
      path = path.substr(0, start == 0 ? 0 : start - 1);
    }
  }

  std::vector<std::string> pending_;  // Last first.
  int links_ = 0;
};

}  // namespace vnpu
