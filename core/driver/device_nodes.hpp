#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"

namespace vnpu {

// The driver's nodes in /dev. Listing them tells which chips and slices exist without a driver call.
struct DeviceNodes {
  std::vector<std::string> names;  // Everything in /dev, sorted. A directory's name ends in a slash.
  std::vector<int> chips;
  std::vector<int> slices;

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] bool has_device(int id) const;
  [[nodiscard]] std::vector<int> slices_of(int chip) const;
  // A system-on-chip board of the 310B family, which has nodes and host files of its own.
  [[nodiscard]] bool is_310b() const;
  // Atlas 200 and 500 boards have no /dev/hisi_hdc. A server that has lost that node looks the same.
  [[nodiscard]] bool look_like_a_board() const { return is_310b() || !has("hisi_hdc"); }
};

[[nodiscard]] DeviceNodes list_device_nodes(const std::string& folder);

// The refusal for a host on which the driver has not made this node.
[[nodiscard]] Refusal missing_node(const DeviceNodes& nodes, const std::string& name);

// The refusal if a directory has this node's name, which keeps the driver from making the node.
[[nodiscard]] std::optional<Refusal> check_place_of_node(const DeviceNodes& nodes, const std::string& name);

// "davinci3" for a chip, "vdavinci148" for a slice.
[[nodiscard]] std::string node_name(int id);

// The id in "/dev/davinci3" or "/dev/vdavinci148". A slice goes by either name.
[[nodiscard]] std::optional<int> device_id_of(std::string_view path);

// Tells a node from a later one of the same name; 0 if there is none. devtmpfs does not reuse inode numbers.
[[nodiscard]] std::uint64_t node_identity(const std::string& folder, int id);

}  // namespace vnpu
