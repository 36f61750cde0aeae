#include "core/engine/container_name.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace vnpu {
namespace {

constexpr std::size_t largest_engine_file = 16 << 20;
constexpr std::size_t longest_engine_name = 255;

std::string engine_file_text(const std::string& path) {
  try {
    return read_file(path, largest_engine_file).value_or("");
  } catch (const Error&) {
    return "";
  }
}

// Podman lists all containers in one file. Parsing all of it would make each start slower as the host fills,
// so this searches for the entry as Go writes it. A quote inside a JSON string is escaped and cannot match.
std::string podman_name_of(const std::string& id, const std::string& containers_directory) {
  const std::string entry = fmt::format(R"({{"id":"{}","names":[")", id);
  for (const char* list : {"/volatile-containers.json", "/containers.json"}) {
    const std::string text = engine_file_text(containers_directory + list);
    const std::size_t found = text.find(entry);
    if (found == std::string::npos) continue;
    const std::string rest = text.substr(found + entry.size(), longest_engine_name);
    return rest.substr(0, rest.find('"'));
  }
  return "";
}

}  // namespace

Json read_engine_file(const std::string& path) {
  const std::string text = engine_file_text(path);
  try {
    return text.empty() ? Json() : parse_json(text, path);
  } catch (const Error&) {
    return {};
  }
}

std::string engine_name_of(const Container& container, const std::string& bundle) {
  if (container.pod || !is_engine_id(container.id)) return "";
  if (bundle.ends_with(fmt::format("-containers/{}/userdata", container.id)))
    return podman_name_of(container.id, parent_path(parent_path(bundle)));
  // Docker mounts /etc/hostname from the container's directory, which shows where its data root really is.
  const std::string hostname_file = fmt::format("/containers/{}/hostname", container.id);
  for (const Mount& mount : container.mounts) {
    if (mount.source.ends_with(hostname_file))
      return docker_name_of(container.id, parent_path(parent_path(mount.source)));
  }
  return docker_name_of(container.id, docker_containers_directory());
}

bool is_engine_id(std::string_view id) {
  return id.size() == 64 && id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string docker_containers_directory() {
  const std::string data_root = text_member(read_engine_file("/etc/docker/daemon.json"), "data-root");
  return (data_root.empty() ? "/var/lib/docker" : data_root) + "/containers";
}

Json docker_record_of(const std::string& id, const std::string& containers_directory) {
  if (!is_engine_id(id)) return {};
  return read_engine_file(fmt::format("{}/{}/config.v2.json", containers_directory, id));
}

std::string docker_name_of(const std::string& id, const std::string& containers_directory) {
  const std::string name = text_member(docker_record_of(id, containers_directory), "Name");
  return name.substr(name.starts_with('/') ? 1 : 0, longest_engine_name);
}

}  // namespace vnpu
