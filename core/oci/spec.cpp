#include "core/oci/spec.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

std::vector<std::string> strings_in(const Json& list) {
  std::vector<std::string> strings;
  for (const Json& item : list) {
    if (item.is_string()) strings.push_back(item.get<std::string>());
  }
  return strings;
}

std::string from_bundle(const std::string& path, const std::string& bundle) {
  return path.starts_with('/') ? path : fmt::format("{}/{}", bundle, path);
}

Mount read_mount(const Json& entry, const std::string& bundle) {
  Mount mount{text_member(entry, "source"), clean_path(text_member(entry, "destination")),
              text_member(entry, "type"), strings_in(member(entry, "options"))};
  if (mount.is_bind()) mount.source = from_bundle(mount.source, bundle);
  return mount;
}

// Rules apply in order, so the last one that covers every character device decides.
bool allows_every_device(const Json& rules) {
  bool allowed = false;
  for (const Json& rule : rules) {
    const auto any = [&](const char* number) {
      return member(rule, number).is_null() || member(rule, number) == -1;
    };
    const std::string access = text_member(rule, "access");
    if (text_member(rule, "type") == "b" || !any("major") || !any("minor") || access == "m") continue;
    allowed =
        member(rule, "allow") == true && (access.empty() || (contains(access, "r") && contains(access, "w")));
  }
  return allowed;
}

void read_privileges(const Json& spec, Container& container) {
  const Json& bounding = member(member(member(spec, "process"), "capabilities"), "bounding");
  const Json& uid = member(member(member(spec, "process"), "user"), "uid");
  const bool is_admin = std::find(bounding.begin(), bounding.end(), "CAP_SYS_ADMIN") != bounding.end();
  container.allows_every_device =
      allows_every_device(member(member(member(spec, "linux"), "resources"), "devices"));
  container.privileged = is_admin && container.allows_every_device;
  container.has_every_capability =
      is_admin && bounding.size() >= capabilities_that_the_driver_knows && !container.user_namespace;
  container.runs_as_root = uid.is_null() || uid == 0;
}

std::optional<Pod> find_pod(const StringMap& annotations) {
  const auto read = [&](const char* key) {
    return value_in(annotations, std::string("io.kubernetes.") + key);
  };
  if (!read("cri.container-type").empty() || !read("cri.container-name").empty()) {
    return Pod{read("cri.sandbox-namespace"), read("cri.sandbox-name"), read("cri.sandbox-uid"),
               read("cri.container-name")};
  }
  if (!read("pod.uid").empty() || !read("container.name").empty()) {
    return Pod{read("pod.namespace"), read("pod.name"), read("pod.uid"), read("container.name")};
  }
  return std::nullopt;
}

// Podman has no Kubernetes pods, and copies annotations from the image's manifest, which could make one up.
// The manifest can also overwrite Podman's own mark. It cannot change where Podman keeps .containerenv: with
// the container itself, while CRI-O keeps it with the pod's sandbox.
bool is_run_by_podman(const Container& container) {
  const Mount* marker = container.mount_at("/run/.containerenv");
  return value_in(container.annotations, "io.container.manager") == "libpod" ||
         (marker != nullptr &&
          marker->source.ends_with(fmt::format("/{}/userdata/.containerenv", container.id)));
}

bool is_sandbox(const StringMap& annotations) {
  return value_in(annotations, "io.kubernetes.cri.container-type") == "sandbox" ||
         value_in(annotations, "io.kubernetes.cri-o.ContainerType") == "sandbox";
}

std::optional<unsigned> device_number(const Json& entry, const char* key) {
  const Json& number = member(entry, key);
  if (!number.is_number_integer() || number < 0) return std::nullopt;
  return number.get<unsigned>();
}

void read_devices(const Json& linux_section, Container& container) {
  for (const Json& device : member(linux_section, "devices")) {
    container.device_paths.push_back(clean_path(text_member(device, "path")));
    const auto major = device_number(device, "major");
    if (major && text_member(device, "type") != "b")
      container.char_devices.push_back(
          {container.device_paths.back(), *major, device_number(device, "minor").value_or(0)});
  }
  for (const Json& rule : member(member(linux_section, "resources"), "devices")) {
    const auto major = device_number(rule, "major");
    if (major && member(rule, "allow") == true && text_member(rule, "type") != "b" &&
        text_member(rule, "access") != "m")
      container.device_rules.push_back({*major, device_number(rule, "minor")});
  }
}

void read_namespaces(const Json& namespaces, Container& container) {
  container.own_pid_namespace = false;
  for (const Json& entry : namespaces) {
    const std::string type = text_member(entry, "type");
    if (type == "user") container.user_namespace = true;
    if (type == "pid") container.own_pid_namespace = text_member(entry, "path").empty();
  }
}

}  // namespace

StringMap process_environment(const Json& process) {
  StringMap env;
  for (const std::string& entry : strings_in(member(process, "env"))) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos) env[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return env;
}

Container describe_container(const Json& spec, const std::string& id, const std::string& bundle) {
  Container container{.id = id, .env = process_environment(member(spec, "process"))};
  for (const auto& [key, value] : member(spec, "annotations").items()) {
    if (value.is_string()) container.annotations[key] = value.get<std::string>();
  }
  for (const Json& entry : member(spec, "mounts")) container.mounts.push_back(read_mount(entry, bundle));
  read_devices(member(spec, "linux"), container);
  container.rootfs = from_bundle(text_member(member(spec, "root"), "path"), bundle);
  container.mount_label = text_member(member(spec, "linux"), "mountLabel");
  if (!is_run_by_podman(container)) {
    container.pod = find_pod(container.annotations);
    container.sandbox = is_sandbox(container.annotations);
  }
  read_namespaces(member(member(spec, "linux"), "namespaces"), container);
  read_privileges(spec, container);
  return container;
}

}  // namespace vnpu
