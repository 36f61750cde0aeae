#include "core/decide/named_devices.hpp"

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "core/decide/pool_rules.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

using Found = std::variant<NamedDevices, Verdict>;

// npu-smi's first column is the card, which users take for the chip's id. The hint is not worth a driver
// call.
std::string card_hint(const DriverFacts& facts, int id) {
  std::vector<int> chips;
  for (const auto& [chip, card] : facts.cards) {
    if (card == id) chips.push_back(chip);
  }
  return chips.empty() ? "" : fmt::format("{} is a card id, and its chips are {}; ", id, join(chips, ","));
}

Verdict absent_device(const Snapshot& snapshot, int id) {
  const DeviceNodes& nodes = snapshot.nodes;
  if (auto blocked = check_place_of_node(nodes, node_name(id))) return *blocked;
  if (std::ranges::count(snapshot.missing_chips, chip_of(id)) != 0) {
    if (snapshot.missing_chips_may_come)
      return Question{.topic = Question::late_chips, .chips = {chip_of(id)}};
    return chip_is_missing(chip_of(id));
  }
  if (is_slice_id(id)) {
    return Refusal{
        RefusalKind::bad_request, fmt::format("cannot attach slice {}", id),
        nodes.slices.empty() ? "this host has no slices" : "this host has slices " + join(nodes.slices),
        fmt::format("name one that exists, or have one made with a chip id and {}", template_variable)};
  }
  if (!snapshot.facts) return Question{.topic = Question::stored_facts};
  return Refusal{
      RefusalKind::bad_request, fmt::format("cannot attach chip {}", id),
      fmt::format("{}this host has chips {}", card_hint(*snapshot.facts, id), join(nodes.chips)),
      fmt::format("choose from these in {}; 'vnpuctl list' shows each one's card", devices_variable)};
}

Found all_chips(const DecisionInputs& in) {
  const Snapshot& snapshot = in.snapshot;
  const Pool* pool = snapshot.config.pool_named(in.request.pool);
  if (auto refusal = pool == nullptr ? std::nullopt : check_pool_chips(*pool, snapshot)) return *refusal;
  const auto wanted_of = [&](std::vector<int> chips) {
    std::erase_if(chips, [&](int chip) {
      return !snapshot.config.allows(chip) || (pool != nullptr && !pool->has(chip));
    });
    return chips;
  };
  NamedDevices named{.ids = wanted_of(snapshot.nodes.chips)};
  if (const std::vector<int> missing = wanted_of(snapshot.missing_chips); !missing.empty()) {
    if (snapshot.missing_chips_may_come) return Question{.topic = Question::late_chips, .chips = missing};
    if (named.ids.empty()) return chip_is_missing(missing.front());
    named.warnings.push_back(
        fmt::format("'all' leaves out chip {}, which this host has had and which has no device node now; run "
                    "'vnpuctl doctor'",
                    join(missing)));
  }
  if (named.ids.empty()) return outside_allowed_devices("cannot attach all chips", snapshot.config);
  return named;
}

// The doubtful chips are asked about last, since the die id may be that of another.
Verdict find_die_id(const DecisionInputs& in, const std::string& die_id) {
  Question brief{.topic = Question::reports, .essential = false};
  for (const int chip : in.snapshot.nodes.chips) {
    if (!in.facts_of(chip).confirmed && !in.facts_of(chip).doubtful) brief.chips.push_back(chip);
  }
  if (!brief.chips.empty()) return brief;
  for (const int chip : in.snapshot.nodes.chips) {
    if (!in.facts_of(chip).confirmed) return in.ask(Question::reports, chip);
  }
  if (in.snapshot.missing_chips_may_come)
    return Question{.topic = Question::late_chips, .chips = in.snapshot.missing_chips};
  return Refusal{RefusalKind::bad_request, "cannot attach the chip " + quote(die_id),
                 "no chip of this host has that die id",
                 "compare HAMi's node annotation with 'vnpuctl list --json'"};
}

Found listed_devices(const DecisionInputs& in) {
  std::set<int> ids(in.request.devices.ids.begin(), in.request.devices.ids.end());
  const std::vector<Chip> chips = in.snapshot.facts ? in.snapshot.facts->described() : std::vector<Chip>();
  for (const std::string& die_id : in.request.die_ids) {
    const auto chip =
        std::ranges::find(chips, lower(die_id), [](const Chip& one) { return lower(one.die_id); });
    if (chip == chips.end()) return find_die_id(in, die_id);
    ids.insert(chip->id);
  }
  for (const int id : ids) {
    if (!in.snapshot.nodes.has_device(id)) return absent_device(in.snapshot, id);
  }
  return NamedDevices{.ids = {ids.begin(), ids.end()}};
}

}  // namespace

Refusal chip_is_missing(int chip) {
  return {RefusalKind::host_fault, fmt::format("cannot attach chip {}", chip),
          fmt::format("this host has had it, but the driver has not made /dev/{}", node_name(chip)),
          R"(check 'npu-smi info' on the host, or raise "device_wait_seconds" if it comes late)"};
}

std::variant<NamedDevices, Verdict> find_named_devices(const DecisionInputs& in) {
  return in.request.devices.kind == DeviceSelection::all ? all_chips(in) : listed_devices(in);
}

}  // namespace vnpu
