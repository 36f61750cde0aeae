#pragma once

#include "core/decide/decide.hpp"

namespace vnpu {

// How long a start is prepared to be held up by a chip. `auto` tries these in turn, and a request that names
// its chips has no choice but the last.
enum class Effort {
  none,          // The chip can be given now.
  some_waiting,  // It has leftovers to free, or a driver call under way.
  any,           // It has been slow or has failed.
};

// The arguments of decide(), as its parts pass them on.
struct DecisionInputs {
  const Request& request;
  const Requester& requester;
  const Snapshot& snapshot;
  Effort effort = Effort::any;

  [[nodiscard]] const ChipFacts& facts_of(int chip) const;
  [[nodiscard]] const ChipTable& table() const;
  [[nodiscard]] bool is_automatic() const { return request.devices.kind == DeviceSelection::automatic; }
  [[nodiscard]] bool is_limited() const { return request.is_limited() || request.shares_by_weight(); }
  // Such a container is often a monitor that names every chip. The driver has it claim none.
  [[nodiscard]] bool only_sees_chips() const;
  // What the container has of this device now, if it is asking for other limits.
  [[nodiscard]] const GrantedDevice* running_grant(int device) const;

  // Asks for a fact about a chip, unless the driver has already failed to give it.
  [[nodiscard]] Verdict ask(Question::Topic topic, int chip) const;
  // Refuses because of a chip's description or state. With no other chip left to try, a stored fact is first
  // checked with the driver.
  [[nodiscard]] Verdict refuse_on_fact(int chip, Refusal refusal) const;
};

}  // namespace vnpu
