#include "cli/observe/engine_names.hpp"

#include "cli/configure/engine_status.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/engine/container_name.hpp"

namespace vnpu {

EngineNames::EngineNames() : docker_containers_(docker_data_root() + "/containers") {
  for (const char* driver : {"overlay", "vfs", "btrfs", "zfs"}) {
    for (const char* list : {"containers", "volatile-containers"}) {
      const std::string path = fmt::format("/var/lib/containers/storage/{}-containers/{}.json", driver, list);
      for (const Json& entry : read_engine_file(path)) {
        const Json& names = member(entry, "names");
        if (names.is_array() && !names.empty() && names[0].is_string())
          podman_names_[text_member(entry, "id")] = names[0].get<std::string>();
      }
    }
  }
}

std::string EngineNames::name_of(const std::string& id) const {
  if (const auto podman = podman_names_.find(id); podman != podman_names_.end()) return podman->second;
  return docker_name_of(id, docker_containers_);
}

std::string EngineNames::name_of(const Lease& lease) const {
  const std::string name = name_of(lease.container);
  return name.empty() ? lease.name : name;
}

std::string EngineNames::id_of(const std::string& name) const {
  for (const auto& [id, known] : podman_names_) {
    if (known == name) return id;
  }
  for (const std::string& id : list_directory(docker_containers_)) {
    if (name_of(id) == name) return id;
  }
  return "";
}

}  // namespace vnpu
