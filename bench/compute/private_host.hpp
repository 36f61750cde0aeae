#pragma once

#include <string>
#include <vector>

#include "core/lease/lease.hpp"

namespace vnpu::model {

// While this exists, the process has an empty /run of its own, in which the product can set containers up. It
// needs root, and leaves the process in a mount namespace of its own. Only one may exist at a time.
class PrivateHost {
 public:
  PrivateHost();
  PrivateHost(const PrivateHost&) = delete;
  PrivateHost& operator=(const PrivateHost&) = delete;
  ~PrivateHost();

  [[nodiscard]] static bool is_possible();

  // Applies the product's plan for these limits, and returns a directory to use as the container's root.
  static std::string create_root(const std::string& lease_id, const std::vector<GrantedDevice>& devices);

 private:
  std::vector<std::string> earlier_descriptors_;
};

}  // namespace vnpu::model
