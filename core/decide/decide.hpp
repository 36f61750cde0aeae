#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/host/snapshot.hpp"
#include "core/request/request.hpp"

// Whether a request is granted, and with which devices. Everything in this directory is a pure function of
// plain values, so a start, `explain`, `list`, `doctor`, `wait`, `update` and the device plugin cannot
// disagree.
namespace vnpu {

// Who asks.
struct Requester {
  bool privileged = false;
  bool rootless = false;
  bool restoring = false;        // It starts from a checkpoint.
  bool ignores_cordons = false;  // It is the operator, who is trying a chip out.
  std::optional<Pod> pod;
  std::vector<int> previous_chips;  // What `auto` gave this container the last time.
  // Set when a running container asks for other limits on the devices that it has. Each device keeps its
  // memory limit, weight and priority unless the request names one.
  std::optional<std::string> running_lease;
};

struct Decision {
  std::vector<GrantedDevice> devices;       // By ascending id.
  std::optional<std::string> new_template;  // Set if the one device is a slice that must be made.
  std::vector<std::string> warnings;
  // What must be done before the devices can be given.
  std::vector<std::string> leftovers_to_free;  // Lease ids.
  std::vector<int> chips_to_share;
};

// A Question asks for a fact that the snapshot lacks, or for the driver's word on a stored one that would
// refuse the request.
using Verdict = std::variant<Decision, Refusal, Question>;

[[nodiscard]] Verdict decide(const Request& request, const Requester& requester, const Snapshot& snapshot);

[[nodiscard]] LeaseScope leases_in_question(const Request& request, const Requester& requester);

// Whether decide() is sure to ask for the stored facts.
[[nodiscard]] bool needs_chip_facts(const Request& request);

}  // namespace vnpu
