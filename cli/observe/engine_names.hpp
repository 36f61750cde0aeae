#pragma once

#include <map>
#include <string>

namespace vnpu {

// The names that Docker and Podman gave their containers, which an OCI runtime is never told. They come from
// the engines' files, so that an engine that hangs holds nothing up.
class EngineNames {
 public:
  EngineNames();

  // Empty if no engine knows the container.
  [[nodiscard]] std::string name_of(const std::string& id) const;
  [[nodiscard]] std::string id_of(const std::string& name) const;

 private:
  std::string docker_containers_;
  std::map<std::string, std::string> podman_names_;
};

}  // namespace vnpu
