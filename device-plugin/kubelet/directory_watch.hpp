#pragma once

#include <chrono>
#include <string>

#include "core/base/unique_fd.hpp"

namespace vnpu::plugin {

// Wakes the plugin as soon as kubelet makes its socket or writes its checkpoint.
class DirectoryWatch {
 public:
  DirectoryWatch();

  // Returns whether a file came or went before the time was up. The directory need not exist.
  bool wait_for_change(const std::string& directory, std::chrono::milliseconds limit);

 private:
  UniqueFd events_;
};

}  // namespace vnpu::plugin
