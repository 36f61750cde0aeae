#include "core/decide/decide.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/decide/admission.hpp"
#include "core/decide/automatic.hpp"
#include "core/decide/named_devices.hpp"
#include "core/decide/pool_rules.hpp"
#include "core/decide/slice_offer.hpp"
#include "core/discover/board.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

// What a request wants beyond whole chips, by name.
std::optional<std::string> beyond_whole_chips(const Request& request) {
  if (request.wants_slice()) return "a slice";
  if (!request.memory.empty()) return "a memory limit";
  if (request.compute_percent != 0) return "a compute cap";
  if (request.shares_by_weight()) return "a weight or priority";
  return std::nullopt;
}

std::optional<Refusal> check_possible_here(const DecisionInputs& in) {
  auto extra = beyond_whole_chips(in.request);
  if (extra && in.requester.restoring) {
    return Refusal{RefusalKind::bad_request, "cannot restore a container with " + *extra,
                   "a checkpoint does not hold that state", "start it afresh"};
  }
  if (!extra && in.is_automatic()) extra = "'auto'";
  if (!extra && in.request.from_annotation_of_pod) extra = "'scheduled'";
  if (!extra || !in.requester.rootless) return std::nullopt;
  return Refusal{RefusalKind::not_allowed, fmt::format("cannot give {} to a rootless container", *extra),
                 "that needs root's record of who holds each chip",
                 "ask for whole chips by id, or run the engine as root"};
}

// containerd before 1.6.11 passes no uid.
bool is_same_pod(const Pod& one, const Pod& other) {
  return one.uid == other.uid && one.namespace_name == other.namespace_name && one.name == other.name;
}

// A scheduler's annotation describes the pod. Two containers that both took it would get it twice.
std::optional<Refusal> check_annotation_unclaimed(const DecisionInputs& in) {
  const std::optional<Pod>& pod = in.requester.pod;
  if (!in.request.from_annotation_of_pod || !pod) return std::nullopt;
  for (const Lease& other : in.snapshot.tenancy.live) {
    if (other.scheduled && other.pod && is_same_pod(*other.pod, *pod) &&
        other.pod->container != pod->container) {
      return Refusal{RefusalKind::bad_request, "cannot use 'scheduled'",
                     fmt::format("the scheduler's annotation names no container, and {} has taken it",
                                 other.holder_name()),
                     "say 'scheduled' in one container of the pod only"};
    }
  }
  return std::nullopt;
}

std::optional<Verdict> check_hdc_node(const DecisionInputs& in) {
  const DeviceNodes& nodes = in.snapshot.nodes;
  if (in.requester.rootless || nodes.chips.empty() || !may_have_lost_hdc_node(nodes)) return std::nullopt;
  const int chip = nodes.chips.front();
  const std::optional<Chip>& described = in.facts_of(chip).chip;
  if (!described) return in.ask(Question::reports, chip);
  if (!has_lost_hdc_node(nodes, {*described})) return std::nullopt;
  return in.refuse_on_fact(chip, missing_node(nodes, "hisi_hdc"));
}

// An A3's dies have the ids 2N and 2N + 1, so a request for such pairs needs no fact.
std::optional<Verdict> check_dies_together(const DecisionInputs& in, const std::vector<int>& ids) {
  if (in.request.wants_slice() || in.requester.privileged || in.requester.rootless ||
      in.requester.running_lease)
    return std::nullopt;
  for (const int id : ids) {
    const std::optional<Chip>& chip = in.facts_of(id).chip;
    if (!chip && in.snapshot.has_two_die_driver && std::ranges::count(ids, id ^ 1) == 0)
      return in.ask(Question::reports, id);
    if (!chip || !chip->needs_other_die || !in.snapshot.facts) continue;
    for (const auto& [other, card] : in.snapshot.facts->cards) {
      if (card != chip->card || std::ranges::count(ids, other) != 0) continue;
      return in.refuse_on_fact(
          id, {RefusalKind::bad_request, fmt::format("cannot attach chip {} without chip {}", id, other),
               "they are the two dies of one card, and the driver lets them into a container only together",
               fmt::format("put both in {}, or let the dies part with 'npu-smi set -t multi-die-policy -d 1'",
                           devices_variable)});
    }
  }
  return std::nullopt;
}

Verdict give_named_devices(const DecisionInputs& in, const NamedDevices& named) {
  for (const int id : named.ids) {
    if (auto refusal = check_operator_rules(in, chip_of(id))) return *refusal;
  }
  if (!in.request.slice_template.empty()) return offer_new_slice(in, named.ids.front());
  Decision decision{.warnings = named.warnings};
  for (const int id : named.ids) {
    Verdict verdict = is_slice_id(id) ? offer_existing_slice(in, id) : offer_chip(in, id);
    auto* offer = std::get_if<Decision>(&verdict);
    if (offer == nullptr) return verdict;
    add_offer(std::move(*offer), decision);
  }
  return check_dies_together(in, named.ids).value_or(std::move(decision));
}

}  // namespace

Verdict decide(const Request& request, const Requester& requester, const Snapshot& snapshot) {
  const DecisionInputs in{request, requester, snapshot};
  for (const auto check : {check_possible_here, check_pool_exists, check_annotation_unclaimed}) {
    if (auto refusal = check(in)) return *refusal;
  }
  if (needs_chip_facts(request) && !snapshot.facts) return Question{.topic = Question::stored_facts};
  if (in.is_automatic()) {
    if (auto verdict = check_hdc_node(in)) return *verdict;
    return choose_devices(in);
  }
  const auto named = find_named_devices(in);
  if (const auto* verdict = std::get_if<Verdict>(&named)) return *verdict;
  if (auto verdict = check_hdc_node(in)) return *verdict;
  return give_named_devices(in, std::get<NamedDevices>(named));
}

LeaseScope leases_in_question(const Request& request, const Requester& requester) {
  if (request.devices.kind == DeviceSelection::automatic && !request.from_annotation_of_pod)
    return {.chips = requester.previous_chips, .others_in_summary = true};
  if (request.devices.kind != DeviceSelection::listed || request.devices.ids.empty() ||
      request.from_annotation_of_pod)
    return {};
  std::vector<int> chips(request.devices.ids.size());
  std::ranges::transform(request.devices.ids, chips.begin(), chip_of);
  return {std::move(chips)};
}

bool needs_chip_facts(const Request& request) {
  return request.devices.kind == DeviceSelection::automatic || !request.memory.empty() ||
         !request.slice_template.empty() || !request.die_ids.empty();
}

}  // namespace vnpu
