#include "core/decide/placement.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace vnpu {
namespace {

using ChipLabels = std::map<int, int>;  // For each chip, a number that its neighbours share.

ChipLabels linked_sets(const std::vector<Chip>& chips, const Topology& topology, bool fabric_only) {
  ChipLabels labels;
  for (const Chip& chip : chips) labels[chip.id] = chip.id;
  for (const ChipLink& link : topology.links) {
    if (fabric_only && !link.fabric) continue;
    const int kept = labels[link.from];
    const int merged = labels[link.to];
    for (auto& [chip, label] : labels) label = label == merged ? kept : label;
  }
  return labels;
}

// Where each chip stands, from near to far.
struct Neighbourhoods {
  ChipLabels card, numa, group, island, anywhere;
};

Neighbourhoods find_neighbourhoods(const std::vector<Chip>& chips, const Topology& topology) {
  Neighbourhoods found{.group = linked_sets(chips, topology, true),
                       .island = linked_sets(chips, topology, false)};
  for (const Chip& chip : chips) {
    found.card[chip.id] = chip.card >= 0 ? chip.card : -1 - chip.id;
    found.numa[chip.id] = chip.numa_node;
    found.anywhere[chip.id] = 0;
  }
  // Without a fabric, as with inference cards, every chip reaches every other through the host.
  if (std::ranges::none_of(topology.links, &ChipLink::fabric)) {
    found.group = found.card;
    found.island = found.anywhere;
  }
  return found;
}

// Keeps only cards whose dies are all candidates, and puts each card's dies next to each other.
std::vector<Candidate> in_whole_cards(const std::vector<Candidate>& ranked, const ChipLabels& card) {
  std::vector<Candidate> result;
  for (const Candidate& first : ranked) {
    const auto same_card = [&](const Candidate& other) { return card.at(other.chip) == card.at(first.chip); };
    const auto dies = std::ranges::count(card, card.at(first.chip), &ChipLabels::value_type::second);
    if (std::ranges::any_of(result, same_card) || std::ranges::count_if(ranked, same_card) != dies) continue;
    std::ranges::copy_if(ranked, std::back_inserter(result), same_card);
  }
  return result;
}

// The best `count` candidates that agree in both labels.
std::vector<int> best_within(const std::vector<Candidate>& ranked, std::size_t count, const ChipLabels& outer,
                             const ChipLabels& inner, Placement placement) {
  std::map<std::pair<int, int>, std::vector<Candidate>> areas;
  for (const Candidate& candidate : ranked)
    areas[{outer.at(candidate.chip), inner.at(candidate.chip)}].push_back(candidate);
  const double direction = placement == Placement::pack ? -1 : 1;
  std::optional<std::tuple<double, int, double, std::vector<int>>> best;
  for (const auto& [labels, members] : areas) {
    if (members.size() < count) continue;
    double fullness = 0;
    int penalty = 0;
    std::vector<int> ids;
    for (std::size_t i = 0; i < count; ++i) {
      fullness += members[i].fullness;
      penalty += members[i].penalty;
      ids.push_back(members[i].chip);
    }
    std::ranges::sort(ids);
    // Packing takes the area with the least to spare, which leaves large areas for large requests.
    std::tuple score(direction * fullness, penalty, -direction * static_cast<double>(members.size()),
                     std::move(ids));
    if (!best || score < *best) best = std::move(score);
  }
  return best ? std::get<3>(*best) : std::vector<int>();
}

}  // namespace

void rank_candidates(std::vector<Candidate>& candidates, Placement placement) {
  const double direction = placement == Placement::pack ? -1 : 1;
  std::ranges::sort(candidates, {}, [&](const Candidate& c) {
    return std::tuple(direction * c.fullness, c.penalty, c.chip);
  });
}

std::vector<int> choose_chips(std::vector<Candidate> candidates, int count, const std::vector<Chip>& chips,
                              const Topology& topology, Placement placement) {
  const Neighbourhoods near = find_neighbourhoods(chips, topology);
  rank_candidates(candidates, placement);
  if (std::ranges::any_of(chips, &Chip::needs_other_die)) {
    candidates = in_whole_cards(candidates, near.card);
    count += count % 2;
  }
  for (const ChipLabels* outer : {&near.group, &near.island}) {
    for (const ChipLabels* inner : {&near.numa, &near.anywhere}) {
      if (auto ids = best_within(candidates, count, *outer, *inner, placement); !ids.empty()) return ids;
    }
  }
  return {};
}

Topology with_known_links(Topology topology, const std::vector<Chip>& chips, const ChipTable& table) {
  const ChipModel* model = chips.empty() ? nullptr : table.find(chips.front());
  if (!topology.links.empty() || model == nullptr || model->fabric_group <= 0) return topology;
  for (std::size_t i = 1; i < chips.size(); ++i) {
    const int from = chips[i - 1].id;
    const int to = chips[i].id;
    topology.links.push_back({from, to, from / model->fabric_group == to / model->fabric_group});
  }
  return topology;
}

}  // namespace vnpu
