#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/priority.hpp"
#include "core/lease/holder.hpp"
#include "core/oci/container.hpp"
#include "core/oci/environment.hpp"
#include "core/request/foreign_quota.hpp"

namespace vnpu {

inline constexpr int lease_format = 1;

// A chip or slice that a container has been granted.
struct GrantedDevice {
  int id = 0;
  std::uint64_t memory_limit = 0;  // Bytes, or 0 for none.
  int compute_percent = 0;
  int weight = 0;  // 0 unless the container takes part in sharing the chip's time by weight and priority.
  Priority priority = Priority::normal;
  std::string pool;  // The pool that its chip was in at the time, if any.

  [[nodiscard]] bool is_limited() const { return memory_limit != 0 || compute_percent != 0 || weight != 0; }
  bool operator==(const GrantedDevice&) const = default;
};

[[nodiscard]] std::vector<int> ids_of(const std::vector<GrantedDevice>& devices);

// A create or destroy whose outcome we have not heard. The chip may carry it out late, even after the
// process that asked has been killed.
struct PendingCall {
  Process worker;
  std::uint64_t settles_at = 0;  // Seconds after boot.

  [[nodiscard]] static PendingCall starting_now(Process worker, std::chrono::seconds driver_timeout);
  [[nodiscard]] std::uint64_t began_at(std::chrono::seconds driver_timeout) const;
  [[nodiscard]] bool may_still_land() const;
  bool operator==(const PendingCall&) const = default;
};

// A slice that we made, or were about to, and so must destroy.
struct OwnedSlice {
  int id = 0;
  std::string template_name;
  std::optional<PendingCall> pending;
  // Once it has been seen: the identities of its node and its chip's, which tell it from a later slice of the
  // same id.
  std::string node_boot_id;
  std::uint64_t node = 0;
  std::uint64_t chip_node = 0;
  std::string last_failure;  // Why it could not be destroyed.

  bool operator==(const OwnedSlice&) const = default;
};

// The record of one grant.
struct Lease {
  std::string id;
  Holder holder;
  std::vector<GrantedDevice> devices;  // By ascending id, which is also their order in the container.
  std::optional<OwnedSlice> slice;
  bool privileged = false;  // It sees every chip and claims none.
  bool automatic = false;   // We chose its chips.
  bool scheduled = false;   // It took its chips from its pod's annotation.
  bool own_pid_namespace = true;
  // It is privileged and does not run as root, so the driver has it claim every chip of the host.
  bool claims_every_chip = false;
  std::optional<ForeignQuota> foreign_quota;
  std::string named_pool;   // The pool that its request named, if any.
  std::string restart_key;  // What RestartMemory knows the container by.

  // Labels. Container ids repeat, so none of these identifies a lease.
  std::string container;
  std::string name;  // What the engine calls the container, if that is known.
  std::string runtime_root;
  std::optional<Pod> pod;
  std::int64_t created = 0;  // Unix time.
  EnvironmentEdits environment;

  // "container web", "container 4eacb03d3ccc" or "pod default/demo (main)", escaped.
  [[nodiscard]] std::string holder_name() const;
  [[nodiscard]] std::vector<int> device_ids() const;
  // Whether it leaves its chips free for others. Often a monitor or an agent that names every chip.
  [[nodiscard]] bool only_sees_chips() const;
  [[nodiscard]] const GrantedDevice* find(int device) const;
  bool operator==(const Lease&) const = default;
};

// "chips 2, 5 with 8 GiB each" or "slice 100 (vir05_1c_16g) of chip 0".
[[nodiscard]] std::string describe_devices(const std::vector<GrantedDevice>& devices,
                                           const std::optional<std::string>& slice_template);
[[nodiscard]] std::string describe_grant(const Lease& lease);

[[nodiscard]] std::string encode_lease(const Lease& lease);
[[nodiscard]] Lease decode_lease(std::string_view text, std::string_view name);

// Whether the text is a lease in a format newer than ours, which we must leave alone.
[[nodiscard]] bool is_newer_lease(std::string_view text);

}  // namespace vnpu
