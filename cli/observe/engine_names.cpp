#include "cli/observe/engine_names.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

// A name is a convenience, so a file that cannot be read is one that has none.
Json engine_file(const std::string& path) {
  try {
    return parse_json(read_file(path, 16 << 20).value_or("null"), path);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

EngineNames::EngineNames() {
  const std::string data_root = text_member(engine_file("/etc/docker/daemon.json"), "data-root");
  docker_containers_ = (data_root.empty() ? "/var/lib/docker" : data_root) + "/containers";
  for (const char* driver : {"overlay", "vfs", "btrfs", "zfs"}) {
    for (const char* list : {"containers", "volatile-containers"}) {
      const std::string path = fmt::format("/var/lib/containers/storage/{}-containers/{}.json", driver, list);
      for (const Json& entry : engine_file(path)) {
        const Json& names = member(entry, "names");
        if (names.is_array() && !names.empty() && names[0].is_string())
          podman_names_[text_member(entry, "id")] = names[0].get<std::string>();
      }
    }
  }
}

std::string EngineNames::name_of(const std::string& id) const {
  if (const auto podman = podman_names_.find(id); podman != podman_names_.end()) return podman->second;
  if (contains(id, "/")) return "";
  const std::string name =
      text_member(engine_file(fmt::format("{}/{}/config.v2.json", docker_containers_, id)), "Name");
  return name.substr(name.starts_with('/') ? 1 : 0);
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
