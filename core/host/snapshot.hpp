#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/config/config.hpp"
#include "core/driver/chip_table.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/facts.hpp"
#include "core/lease/lease.hpp"

// The host at one moment, as plain values. decide() sees nothing else.
namespace vnpu {

// The operator has taken a chip out of use.
struct Cordon {
  std::string reason;
  std::int64_t since = 0;  // Unix time.
};

// A lease whose holder is gone, and whose slice may still exist.
struct Leftover {
  Lease lease;
  OwnedSlice slice;
  bool call_may_land = false;    // A create or destroy got no answer, and may still take effect.
  bool call_is_running = false;  // The process that made that call is still waiting for the answer.
  bool node_replaced = false;    // The slice's device node is not the one that was recorded.
};

// The leases, sorted by whether their holders are gone.
struct Tenancy {
  std::vector<Lease> live;
  std::vector<Leftover> leftovers;
  std::vector<Lease> ended;  // These have no slice, and so hold nothing back.
  // Some of `live` come from core/host/lease_summaries.hpp. Those have no names, and may have ended.
  bool has_summaries = false;
  bool summaries_lack_some = false;
};

// The leases that a decision needs.
struct LeaseScope {
  std::optional<std::vector<int>> chips;  // Those on these chips, or else all.
  bool others_in_summary = false;
};

// The driver's answer to a create that made nothing.
struct FailedCreate {
  int code = 0;
  Refusal refusal;
};

// This start has tried to free a leftover, which is still there.
struct FailedReclaim {
  int tries = 0;
  std::string reason;
};

// What is known of one chip, from the cache, from the monitor's last reading or from the driver itself.
struct ChipFacts {
  std::optional<Chip> chip;
  std::optional<ChipState> state;
  std::optional<ChipSlices> slices;
  // The driver itself has just given `chip` and `state`, so asking again would not change them.
  bool confirmed = false;
  // The chip was slow or failed to answer lately, so `auto` takes it only when no other chip will do.
  bool doubtful = false;
  // Why this start cannot use the chip: the driver did not describe it, or did not switch its share mode.
  std::optional<Refusal> failure;
  std::map<std::string, FailedCreate> failed_creates;  // By template name.
};

struct DriverFacts {
  std::map<int, int> cards;  // The card of each chip that the driver lists, or -1.
  std::map<int, ChipFacts> chips;
  std::optional<Topology> topology;
  ChipTable table;

  // An empty record for a chip of which nothing is known.
  [[nodiscard]] const ChipFacts& of(int chip) const;
  // The chips that have been described, by ascending id.
  [[nodiscard]] std::vector<Chip> described() const;
};

struct Snapshot {
  Config config;
  DeviceNodes nodes;
  std::vector<int> missing_chips;  // This host has had them, and they have no device node now.
  bool missing_chips_may_come = false;
  bool chips_to_note = false;  // The record of the chips that this host has had lacks some.
  // The installed driver is one for cards with two dies, which may have to enter a container together.
  bool has_two_die_driver = false;
  Tenancy tenancy;
  bool needs_every_lease = false;  // decide() has found that summaries will not do.
  std::map<int, Cordon> cordons;
  // A start that needs no fact about a chip does not read any.
  std::optional<DriverFacts> facts;
  std::map<std::string, FailedReclaim> failed_reclaims;  // By lease id.
  std::uint64_t seconds_since_boot = 0;
};

// What decide() needs to know before it can go on. answer() adds it to the snapshot.
struct Question {
  enum Topic {
    stored_facts,  // The cache, the monitor's reading and the chip table. This needs no driver.
    late_chips,    // Whether the missing chips appear.
    reports,       // Each chip's description and state.
    slices,        // Each chip's slices and free cores.
    links,         // How the chips are linked.
    every_lease,   // The leases themselves, in place of their summaries.
  };

  Topic topic = stored_facts;
  std::vector<int> chips;
  // If not, other chips may do, and a chip that is slow to answer is passed over.
  bool essential = true;

  bool operator==(const Question&) const = default;
};

}  // namespace vnpu
