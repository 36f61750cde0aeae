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
  // For a bind mount, the host path of something at or below its destination.
  [[nodiscard]] std::string source_of(const std::string& path) const;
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

// A character device that the spec has the runtime make.
struct SpecDevice {
  std::string path;
  unsigned major = 0;
  unsigned minor = 0;
};

// A rule of the device cgroup that allows character devices of one major number to be opened.
struct DeviceRule {
  unsigned major = 0;
  std::optional<unsigned> minor;  // Without one, the rule covers every minor number.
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
  bool allows_every_device = false;  // A device cgroup rule such as "c *:* rwm" opens every chip.
  bool runs_as_root = true;
  bool user_namespace = false;
  bool own_pid_namespace = true;
  std::vector<SpecDevice> char_devices;
  std::vector<DeviceRule> device_rules;

  // The mount that is in effect at exactly this path.
  [[nodiscard]] const Mount* mount_at(const std::string& path) const;
  // The mount that is in effect at this path, which may be that of a directory above it.
  [[nodiscard]] const Mount* mount_holding(const std::string& path) const;
  // Whether a mount lies on this path or on a folder above it.
  [[nodiscard]] bool mounts_over(const std::string& path) const;
  // Whether /dev is the user's bind mount, with whatever nodes that holds.
  [[nodiscard]] bool binds_dev() const;
};

// The value, or "" if the key is absent.
[[nodiscard]] std::string value_in(const StringMap& map, const std::string& key);

}  // namespace vnpu
