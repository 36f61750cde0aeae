#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/priority.hpp"
#include "core/base/advice.hpp"
#include "core/oci/container.hpp"
#include "core/request/foreign_quota.hpp"
#include "core/request/request_facts.hpp"
#include "core/values/amounts.hpp"
#include "core/values/device_list.hpp"
#include "core/values/names.hpp"

namespace vnpu {

inline constexpr const char* devices_variable = "ASCEND_VISIBLE_DEVICES";
inline constexpr const char* template_variable = "ASCEND_VNPU_SPECS";
inline constexpr const char* memory_variable = "ASCEND_VNPU_MEMORY";
inline constexpr const char* compute_variable = "ASCEND_VNPU_COMPUTE";
inline constexpr const char* weight_variable = "ASCEND_VNPU_WEIGHT";
inline constexpr const char* priority_variable = "ASCEND_VNPU_PRIORITY";
inline constexpr const char* pool_variable = "ASCEND_VNPU_POOL";
inline constexpr const char* options_variable = "ASCEND_RUNTIME_OPTIONS";
inline constexpr const char* mounts_variable = "ASCEND_RUNTIME_MOUNTS";
inline constexpr const char* quota_variable = "NPU_MEM_QUOTA";
inline constexpr std::string_view annotation_prefix = "vnpu.ascend/";

// What a container asks for, checked as far as that is possible without knowing the host.
struct Request {
  DeviceSelection devices;           // Never `scheduled`: that has been looked up.
  std::vector<std::string> die_ids;  // HAMi names chips this way; `devices.ids` is then empty.
  std::string slice_template;        // A name, "auto", or empty for no new slice.
  std::vector<MemoryLimit> memory;   // From every source. The smallest holds, which depends on the chip.
  int compute_percent = 0;
  int weight = 0;  // 0 if none was asked for.
  std::optional<Priority> priority;
  std::string pool;                     // Empty if none was named.
  bool from_annotation_of_pod = false;  // It said `scheduled`.
  bool granted_by_plugin = false;       // Our device plugin chose its chips.
  // Whether the limit that applies is a scheduler's, which the scheduler has already added up.
  bool memory_by_scheduler = false;
  bool compute_by_scheduler = false;
  std::optional<ForeignQuota> foreign_quota;
  std::vector<OwnDevice> own_devices;

  bool mount_driver = true;
  bool mount_unified_bus = true;
  std::vector<std::string> mount_lists{"base"};
  bool engine_sockets = false;
  std::vector<Advice> advice;

  [[nodiscard]] bool wants_npu() const { return devices.kind != DeviceSelection::none; }
  // Strict mode also examines a container that asks for nothing, if it has a chip and may have a quota.
  [[nodiscard]] bool needs_authorization() const { return wants_npu() || !own_devices.empty(); }
  [[nodiscard]] bool shares_by_weight() const { return weight != 0 || priority.has_value(); }
  [[nodiscard]] bool needs_limiter() const {
    return limits_memory() || compute_percent != 0 || shares_by_weight();
  }
  [[nodiscard]] bool wants_slice() const { return !slice_template.empty() || devices.names_slices(); }
  [[nodiscard]] bool is_limited() const { return !memory.empty() || compute_percent != 0; }
  [[nodiscard]] bool limits_memory() const { return !memory.empty(); }
  // The limit on a device of this size, or 0.
  [[nodiscard]] std::uint64_t memory_on(std::uint64_t device_bytes) const;
};

// Whether a variable or an annotation names devices. Throws if its value is unclear.
[[nodiscard]] bool names_devices(const Container& container);

// Whether ASCEND_VISIBLE_DEVICES holds plain ids, as programs in the container expect.
[[nodiscard]] bool variable_holds_ids(const Container& container);

// Parses variables, annotations and a scheduler's quota, and reads no file. Throws if the request is unclear.
// read_request (core/discover/read_request.hpp) finds the facts first.
[[nodiscard]] Request parse_request(const Container& container, const RequestFacts& facts = {});

[[nodiscard]] inline Error bad_request(std::string_view what, std::string_view cause, std::string_view fix) {
  return {what, cause, fix, RefusalKind::bad_request};
}

}  // namespace vnpu
