#include "cli/observe/survey_snapshot.hpp"

#include "core/decide/decide.hpp"
#include "core/host/read_host.hpp"

namespace vnpu {

Snapshot snapshot_of(const HostHandles& host, const Survey& survey) {
  Snapshot snapshot = read_snapshot(host);
  if (!snapshot.facts) return snapshot;
  for (const auto& [chip, card] : survey.cards) snapshot.facts->cards[chip] = card;
  for (const auto& [chip, error] : survey.silent_chips) {
    ChipFacts& known = snapshot.facts->chips[chip];
    known = {.chip = known.chip, .doubtful = true, .failure = error.refusal()};
  }
  for (const ChipSurvey& one : survey.chips) {
    snapshot.facts->chips[one.chip.id] = {
        .chip = one.chip, .state = one.state, .slices = one.slices, .confirmed = true};
  }
  return snapshot;
}

std::vector<std::string> templates_that_fit(const Chip& chip, const Snapshot& snapshot) {
  const ChipModel* model = snapshot.facts ? snapshot.facts->table.find(chip) : nullptr;
  if (model == nullptr) return {};
  std::vector<std::string> names;
  for (const SliceTemplate& shape : model->templates) {
    const Request request{.devices = {.kind = DeviceSelection::listed, .ids = {chip.id}},
                          .slice_template = shape.name};
    if (std::holds_alternative<Decision>(decide(request, {}, snapshot))) names.push_back(shape.name);
  }
  return names;
}

}  // namespace vnpu
