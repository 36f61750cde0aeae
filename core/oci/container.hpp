#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vnpu {

using StringMap = std::map<std::string, std::string>;

struct Mount {
  std::string source;
  std::string destination;  // A clean path.
  std::string type;
  std::vector<std::string> options;

  [[nodiscard]] bool is_bind() const;
  bool operator==(const Mount&) const = default;
};

[[nodiscard]] Mount read_only_bind(std::string source, std::string destination);

// Where a container stands in Kubernetes. Labels only: a pod's author can influence them.
struct Pod {
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string container;

  bool operator==(const Pod&) const = default;
};

// What we need to know of a container, as plain values. Its variables and annotations are hostile.
struct Container {
  std::string id;
  StringMap env;  // The last entry of each name.
  StringMap annotations;
  std::vector<Mount> mounts;
  std::vector<std::string> device_paths;
  std::string rootfs;       // Empty where there is no image.
  std::string mount_label;  // Set where SELinux confines it.
  std::optional<Pod> pod;
  bool sandbox = false;
  bool privileged = false;  // Every device allowed, and CAP_SYS_ADMIN.
  // The driver goes by capabilities alone: it shows every whole chip to a process that has them all.
  bool has_every_capability = false;
  bool runs_as_root = true;
  bool user_namespace = false;
  bool own_pid_namespace = true;

  // The mount that is in effect at exactly this path.
  [[nodiscard]] const Mount* mount_at(const std::string& path) const;
  // Whether a mount lies on this path or on a folder above it.
  [[nodiscard]] bool mounts_over(const std::string& path) const;
  // Whether /dev is the user's bind mount, with whatever nodes that holds.
  [[nodiscard]] bool binds_dev() const;
};

// The value, or "" if the key is absent.
[[nodiscard]] std::string value_in(const StringMap& map, const std::string& key);

}  // namespace vnpu
