#include "core/decide/inputs.hpp"

#include <algorithm>

namespace vnpu {

const ChipFacts& DecisionInputs::facts_of(int chip) const {
  static const ChipFacts unknown;
  return snapshot.facts ? snapshot.facts->of(chip) : unknown;
}

const ChipTable& DecisionInputs::table() const {
  static const ChipTable unread;
  return snapshot.facts ? snapshot.facts->table : unread;
}

bool DecisionInputs::only_sees_chips() const {
  return requester.privileged && !is_automatic() && !is_limited() && !request.wants_slice();
}

const GrantedDevice* DecisionInputs::running_grant(int device) const {
  if (!requester.running_lease) return nullptr;
  const auto lease = std::ranges::find(snapshot.tenancy.live, *requester.running_lease, &Lease::id);
  return lease == snapshot.tenancy.live.end() ? nullptr : lease->find(device);
}

Verdict DecisionInputs::ask(Question::Topic topic, int chip) const {
  if (!snapshot.facts) return Question{.topic = Question::stored_facts};
  if (const std::optional<Refusal>& failure = facts_of(chip).failure) return *failure;
  return Question{topic, {chip}, effort == Effort::any};
}

Verdict DecisionInputs::refuse_on_fact(int chip, Refusal refusal) const {
  if (effort == Effort::any && !facts_of(chip).confirmed) return ask(Question::reports, chip);
  return refusal;
}

}  // namespace vnpu
