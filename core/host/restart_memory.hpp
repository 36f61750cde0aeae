#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/request/request.hpp"

// What a container gets back when it starts again: the chips that `auto` chose for it, and the limits that
// the operator changed. A container is known by a key made of its id and its request.
namespace vnpu {

// Each directory keeps about this many files. Those of running containers always stay.
inline constexpr std::size_t max_remembered_containers = 4096;

// What `vnpuctl update` was told.
struct LimitChanges {
  std::optional<MemoryLimit> memory;
  std::optional<int> compute_percent;
  std::optional<int> weight;
  std::optional<Priority> priority;

  [[nodiscard]] bool any() const { return memory || compute_percent || weight || priority; }
  // A cap of 100 would still be booked, and leave no time for any neighbour's cap.
  [[nodiscard]] bool lifts_cap() const { return compute_percent == 100; }
  void apply_to(Request& request) const;
  // Adds later changes to these.
  void add(const LimitChanges& later);
};

// Kubernetes gives a restarted container a new id, so a pod's container is known by the pod's uid and its
// name.
[[nodiscard]] std::string restart_key(const Container& container, const Request& request);

class RestartMemory {
 public:
  explicit RestartMemory(std::string state) : state_(std::move(state)) {}

  // Empty if nothing is remembered, or if the file is damaged.
  [[nodiscard]] std::vector<int> chips(const std::string& key) const;
  // Placement works without this, so it never fails.
  void remember_chips(const std::string& key, const std::vector<int>& chips) const noexcept;

  // Throws if the file is damaged: the container would otherwise get a limit that the operator has replaced.
  [[nodiscard]] LimitChanges changes(const std::string& key) const;
  void remember_changes(const std::string& key, const LimitChanges& changes) const;

  // Forgets the containers that were seen longest ago, down to the limit.
  void prune(const std::set<std::string>& running_keys) const;

 private:
  std::string state_;
};

}  // namespace vnpu
