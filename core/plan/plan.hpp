#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/base/advice.hpp"
#include "core/discover/nodes.hpp"
#include "core/oci/container.hpp"
#include "core/oci/environment.hpp"
#include "core/sharing/paths.hpp"

namespace vnpu {

// A character device for the container, and its rule in the device cgroup.
struct Node {
  std::string host_path;
  std::string path;  // In the container.
  unsigned major = 0;
  unsigned minor = 0;
  bool create = true;  // False where a mount puts it there, ours or the user's.
  bool allow = true;   // False where every device is allowed already, or where we may not write rules.

  bool operator==(const Node&) const = default;
};

// Something to make in the lease's directory before the container starts.
struct GeneratedFile {
  enum Kind { text, folder, device };

  Kind kind = text;
  std::string path;
  mode_t mode = 0;
  std::string content;  // For `text`.
  dev_t device_number = 0;
};

// A driver library's second name, in a directory that the loader searches without LD_LIBRARY_PATH.
struct LibraryLink {
  std::string path;
  std::string target;  // In the container.
  std::string host_path;

  // An applier that cannot make links in the container mounts the library there instead.
  [[nodiscard]] Mount as_mount() const { return read_only_bind(host_path, path); }
  bool operator==(const LibraryLink&) const = default;
};

// Everything that a container gains, as plain data. It becomes spec edits, work on a live container or a CDI
// file.
struct Plan {
  std::vector<Node> nodes;
  std::vector<Mount> mounts;  // A directory comes before what lies in it.
  EnvironmentEdits environment;
  std::vector<GeneratedFile> files;   // In the same order.
  std::string files_directory;        // It holds those files, and only root may enter it.
  std::vector<SharingTerms> sharing;  // The container needs a slot on each of these devices.
  std::vector<LibraryLink> library_links;
  std::vector<FutureNode> future_nodes;  // A plan that has any can be shown, but not applied.
  std::vector<Advice> advice;
};

}  // namespace vnpu
