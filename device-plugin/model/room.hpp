#pragma once

#include <set>
#include <variant>
#include <vector>

#include "core/decide/decide.hpp"
#include "device-plugin/model/resource.hpp"

namespace vnpu::plugin {

// The chips that a container would get, or why it would get none.
using Placing = std::variant<std::set<int>, Refusal>;

// How many slices of a resource's template one chip takes.
struct SliceCount {
  int when_empty = 0;
  int free = 0;
};

// What one resource still has room for. Each answer comes from decide(), so the plugin offers only what a
// start grants.
class Room {
 public:
  // The snapshot comes from occupied_by().
  Room(Resource resource, Snapshot occupied);

  // Places an amount among these chips as `auto` does. The amount counts chips, or GiB, or is one slice.
  [[nodiscard]] Placing place(std::size_t amount, std::vector<int> among);

  // Whether one chip could take the smallest request.
  [[nodiscard]] Placing place_least_on(int chip);

  // Whether a container may have exactly these whole chips.
  [[nodiscard]] Placing place_whole(const std::set<int>& chips);

  [[nodiscard]] int gib_when_empty(int chip) const;
  [[nodiscard]] int largest_share_gib();
  [[nodiscard]] SliceCount count_slices(int chip) const;
  [[nodiscard]] int numa_node_of(int chip) const;
  [[nodiscard]] const Resource& resource() const { return resource_; }

 private:
  [[nodiscard]] Placing ask(Request request, std::vector<int> among);
  [[nodiscard]] const DriverFacts& facts() const;

  Resource resource_;
  Snapshot host_;
};

}  // namespace vnpu::plugin
