#include "core/decide/automatic.hpp"

#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "core/decide/admission.hpp"
#include "core/decide/leftovers.hpp"
#include "core/decide/named_devices.hpp"
#include "core/decide/placement.hpp"
#include "core/decide/pool_rules.hpp"
#include "core/decide/slice_offer.hpp"

namespace vnpu {
namespace {

// A working driver makes or destroys a slice within this time.
constexpr std::uint64_t usual_call_seconds = 3;

bool wants_new_slice(const DecisionInputs& in) { return !in.request.slice_template.empty(); }

Effort effort_needed(const DecisionInputs& in, const ChipUse& use) {
  const auto is_overdue = [&](const std::optional<PendingCall>& call) {
    return call && in.snapshot.seconds_since_boot >
                       call->began_at(in.snapshot.config.driver_timeout) + usual_call_seconds;
  };
  Effort needed = in.facts_of(use.chip).doubtful ? Effort::any : Effort::none;
  for (const Leftover* leftover : use.leftovers) {
    if (!divides_chip(*leftover, in.snapshot.nodes)) continue;
    if (is_troubled(*leftover) || (leftover->call_is_running && is_overdue(leftover->slice.pending)))
      return Effort::any;
    // A new slice can go beside a leftover.
    if (leftover->call_is_running || !wants_new_slice(in)) needed = std::max(needed, Effort::some_waiting);
  }
  for (const Lease* lease : use.slice_holders) {
    if (!lease->slice || !lease->slice->pending) continue;
    if (is_overdue(lease->slice->pending)) return Effort::any;
    // Starts with `auto` that arrive together must still pack, or they would divide every chip of the host.
    if (!lease->automatic) needed = std::max(needed, Effort::some_waiting);
  }
  return needed;
}

Candidate as_candidate(const DecisionInputs& in, const ChipUse& use) {
  const ChipFacts& facts = in.facts_of(use.chip);
  const ChipState state = facts.state.value_or(ChipState());
  const Pool* pool = in.snapshot.config.pool_of(use.chip);
  const bool for_limits = pool != nullptr ? pool->mode == PoolMode::shared : state.shared;
  int penalty = 0;
  if (use.is_free() && use.leftovers.empty() && state.processes > 0)
    penalty += placement_penalty::unknown_processes;
  if (use.seen_by_privileged) penalty += placement_penalty::seen_by_privileged;
  if (for_limits != (in.is_limited() && !wants_new_slice(in))) penalty += placement_penalty::wrong_share_mode;
  if (wants_new_slice(in)) return {use.chip, static_cast<double>(use.slices.size()), penalty};
  const std::uint64_t size = in.table().usable_memory(facts.chip.value_or(Chip()));
  const double memory = size == 0 ? 0 : static_cast<double>(use.memory_limits) / static_cast<double>(size);
  return {use.chip, std::max(memory, use.compute_caps / 100.0), penalty};
}

// What `auto` asks of a chip beyond what a request by id does. Nothing if the chip passes.
std::optional<Verdict> check_for_auto(const DecisionInputs& in, const ChipUse& use) {
  if (auto refusal = check_operator_rules(in, use.chip)) return *refusal;
  const std::string what = fmt::format("cannot use chip {}", use.chip);
  if (!wants_new_slice(in) && (use.held_whole || (!in.is_limited() && !use.tenants.empty())))
    return Refusal{RefusalKind::no_room, what, "it is held by " + name_holders(use.tenants)};
  const ChipFacts& facts = in.facts_of(use.chip);
  if (!facts.chip || !facts.state) return in.ask(Question::reports, use.chip);
  if (facts.state->health == 0) return std::nullopt;
  return in.refuse_on_fact(
      use.chip, {RefusalKind::host_fault, what, "it is not healthy", "check it with 'npu-smi info'"});
}

// One pass over some chips, at one level of effort.
class Search {
 public:
  Search(const DecisionInputs& in, const std::vector<int>& chips) : in_(in) {
    for (const int chip : chips) {
      const ChipUse use = use_of(chip, in.snapshot);
      if (effort_needed(in, use) > in.effort) continue;
      std::optional<Verdict> verdict = check_for_auto(in, use);
      // Each slice needs the driver's list of its chip, so slices are offered later, best chip first.
      if (!verdict && !wants_new_slice(in)) verdict = offer_chip(in, chip);
      if (!verdict || !note_objection(chip, std::move(*verdict)))
        candidates_.push_back(as_candidate(in, use));
    }
  }

  // A decision or a question, or nothing if these chips will not do.
  std::optional<Verdict> choose() {
    // A choice among some of the chips would differ from the choice among all. With nothing else left to
    // try, though, enough is enough.
    if (question_ && (in_.effort != Effort::any || std::ssize(candidates_) < in_.request.devices.count))
      return *question_;
    std::optional<Verdict> chosen = wants_new_slice(in_) ? choose_slice() : choose_whole_chips();
    if (!chosen && question_) return *question_;
    return chosen;
  }

  [[nodiscard]] Refusal refusal() const {
    const auto lacks_room = std::ranges::find(obstacles_, RefusalKind::no_room, &Refusal::kind);
    const Refusal first =
        obstacles_.empty() ? Refusal() : *(lacks_room != obstacles_.end() ? lacks_room : obstacles_.begin());
    const std::string example = fmt::format("{}: {}", first.what, first.cause);
    if (wants_new_slice(in_)) return {first.kind, "no chip can take the slice", example, first.fix};
    const int wanted = in_.request.devices.count;
    std::string cause =
        offers_.empty() ? "none has any" : fmt::format("only {} can take the request", offers_.size());
    if (std::ssize(offers_) >= wanted) {
      cause = fmt::format("the {} that have room are not linked to each other, or are single dies of a pair",
                          offers_.size());
    }
    if (!obstacles_.empty())
      cause += fmt::format(" ({}{})", example, obstacles_.size() > 1 ? ", and so on" : "");
    const bool is_full = obstacles_.empty() || first.kind == RefusalKind::no_room;
    return {
        obstacles_.empty() ? RefusalKind::bad_request : first.kind,
        wanted == 1 ? "cannot find a chip with room" : fmt::format("cannot find {} chips with room", wanted),
        cause, is_full ? "ask for less, or see who holds what with 'vnpuctl status'" : first.fix};
  }

 private:
  // Returns false if the verdict is an offer.
  bool note_objection(int chip, Verdict verdict) {
    if (auto* offer = std::get_if<Decision>(&verdict)) {
      offers_[chip] = std::move(*offer);
      return false;
    }
    if (auto* refusal = std::get_if<Refusal>(&verdict)) {
      obstacles_.push_back(std::move(*refusal));
    } else if (const auto& question = std::get<Question>(verdict); !question_) {
      question_ = question;
    } else if (question_->topic == Question::reports && question.topic == Question::reports &&
               !question.essential) {
      question_->chips.push_back(chip);
    }
    return true;
  }

  std::optional<Verdict> choose_slice() {
    rank_candidates(candidates_, in_.snapshot.config.placement);
    for (const Candidate& candidate : candidates_) {
      Verdict verdict = offer_new_slice(in_, candidate.chip);
      auto* refusal = std::get_if<Refusal>(&verdict);
      if (refusal == nullptr) return verdict;
      obstacles_.push_back(std::move(*refusal));
    }
    return std::nullopt;
  }

  std::optional<Verdict> choose_whole_chips() {
    const int count = in_.request.devices.count;
    if (!in_.snapshot.facts || std::ssize(candidates_) < count) return std::nullopt;
    const DriverFacts& facts = *in_.snapshot.facts;
    const Topology known = facts.topology.value_or(Topology());
    const auto is_linked = [&](const Candidate& one) {
      return std::ranges::count(known.chips, one.chip) != 0;
    };
    std::vector<Chip> chips = facts.described();
    if (count > 1 && !std::ranges::all_of(candidates_, is_linked)) {
      Question question{.topic = Question::links, .essential = in_.effort == Effort::any};
      // The answer is kept for later starts, so it also covers the chips that are only taken for now.
      for (const Chip& chip : chips) {
        const bool may_serve_later = !facts.of(chip.id).doubtful && in_.snapshot.config.allows(chip.id) &&
                                     !in_.snapshot.cordons.contains(chip.id);
        if (may_serve_later || offers_.contains(chip.id)) question.chips.push_back(chip.id);
      }
      return question;
    }
    const Topology topology = with_known_links(known, chips, facts.table);
    // A chip that did not answer is still the other die of its card.
    for (const auto& [id, card] : facts.cards) {
      if (!facts.of(id).chip) chips.push_back({.id = id, .card = card});
    }
    Decision decision;
    for (const int chip : choose_chips(candidates_, count, chips, topology, in_.snapshot.config.placement))
      add_offer(std::move(offers_.at(chip)), decision);
    return decision.devices.empty() ? std::nullopt : std::optional<Verdict>(std::move(decision));
  }

  DecisionInputs in_;
  std::vector<Candidate> candidates_;
  std::map<int, Decision> offers_;
  std::vector<Refusal> obstacles_;
  std::optional<Question> question_;
};

std::vector<int> open_chips(const DecisionInputs& in, std::vector<int> chips) {
  std::erase_if(chips,
                [&](int chip) { return !in.snapshot.config.allows(chip) || !is_open_to_auto(in, chip); });
  return chips;
}

Refusal nowhere_to_look(const DecisionInputs& in) {
  if (const std::vector<int> missing = open_chips(in, in.snapshot.missing_chips); !missing.empty())
    return chip_is_missing(missing.front());
  const Config& config = in.snapshot.config;
  if (config.pools.empty() || !in.request.pool.empty())
    return outside_allowed_devices("cannot choose a chip", config);
  std::vector<std::string> pools;
  for (const Pool& pool : config.pools)
    pools.push_back(
        fmt::format("{} ({}{})", pool.name, name_of(pool.mode), pool.open_to_auto ? "" : ", only by name"));
  return {RefusalKind::not_allowed, "cannot choose a chip",
          "no pool that auto may use suits the request, and the pools are " + join(pools),
          fmt::format("ask for what a pool gives, and name it in {}", pool_variable)};
}

// A mistake in a pool that `auto` would look at must not pass for a full pool.
std::optional<Refusal> check_pools_in_reach(const DecisionInputs& in) {
  for (const Pool& pool : in.snapshot.config.pools) {
    if (pool.chips.empty() || !is_open_to_auto(in, pool.chips.front())) continue;
    if (auto refusal = check_pool_chips(pool, in.snapshot)) return refusal;
  }
  return std::nullopt;
}

}  // namespace

void add_offer(Decision offer, Decision& decision) {
  const auto append = [](auto& from, auto& to) { std::ranges::move(from, std::back_inserter(to)); };
  append(offer.devices, decision.devices);
  append(offer.warnings, decision.warnings);
  append(offer.leftovers_to_free, decision.leftovers_to_free);
  append(offer.chips_to_share, decision.chips_to_share);
}

Verdict choose_devices(const DecisionInputs& in) {
  if (auto refusal = check_pools_in_reach(in)) return *refusal;
  const auto at = [&](Effort effort) {
    return DecisionInputs{in.request, in.requester, in.snapshot, effort};
  };
  const std::vector<int> late =
      open_chips(in, in.snapshot.missing_chips_may_come ? in.snapshot.missing_chips : std::vector<int>());
  const std::vector<int> chips = open_chips(in, in.snapshot.nodes.chips);

  const std::vector<int>& previous = in.requester.previous_chips;
  if (std::ranges::find_first_of(previous, late) != previous.end())
    return Question{.topic = Question::late_chips, .chips = previous};
  if (!previous.empty() && std::ranges::includes(chips, previous)) {
    if (auto verdict = Search(at(Effort::some_waiting), previous).choose()) return *verdict;
  }
  for (const Effort effort : {Effort::none, Effort::some_waiting}) {
    if (auto verdict = Search(at(effort), chips).choose()) return *verdict;
  }
  // A summary may be that of a container which has ended, so no refusal rests on one.
  if (in.snapshot.tenancy.has_summaries) return Question{.topic = Question::every_lease};
  Search last(at(Effort::any), chips);
  if (auto verdict = last.choose()) return *verdict;
  if (!late.empty()) return Question{.topic = Question::late_chips, .chips = late};
  return chips.empty() ? nowhere_to_look(in) : last.refusal();
}

}  // namespace vnpu
