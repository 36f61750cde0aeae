#pragma once

#include <map>
#include <string>

#include "core/lease/lease.hpp"

namespace vnpu {

// The names that Docker and Podman have for their containers now, so a renamed container has its new name.
class EngineNames {
 public:
  EngineNames();

  // Each of these returns "" if no engine knows the container.
  [[nodiscard]] std::string name_of(const Lease& lease) const;
  [[nodiscard]] std::string name_of(const std::string& id) const;
  [[nodiscard]] std::string id_of(const std::string& name) const;

 private:
  std::string docker_containers_;
  std::map<std::string, std::string> podman_names_;
};

}  // namespace vnpu
