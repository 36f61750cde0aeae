#include "cli/commands/list.hpp"

#include <algorithm>

#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/survey_snapshot.hpp"
#include "cli/observe/surveyor.hpp"
#include "cli/view/lease_json.hpp"
#include "cli/view/table.hpp"
#include "core/base/text.hpp"
#include "core/decide/chip_use.hpp"
#include "core/decide/pool_rules.hpp"

namespace vnpu {
namespace {

// A chip that does not answer is shown with its cached description, if there is one.
std::vector<ChipSurvey> chips_to_show(const Survey& survey, const Snapshot& snapshot) {
  std::vector<ChipSurvey> chips = survey.chips;
  for (const auto& [id, error] : survey.silent_chips) {
    const Chip unknown{.id = id, .logic_id = -1, .card = survey.cards.at(id), .index_in_card = -1};
    chips.push_back({.chip = snapshot.facts ? snapshot.facts->of(id).chip.value_or(unknown) : unknown});
  }
  std::ranges::sort(chips, {}, [](const ChipSurvey& one) { return one.chip.id; });
  return chips;
}

std::vector<Slice> slices_on(const ChipSurvey& chip) {
  return chip.slices ? chip.slices->slices : std::vector<Slice>();
}

Json holders_json(const Survey& survey, int device) {
  if (is_rootless()) return nullptr;
  Json holders = Json::array();
  for (const Holding* holding : survey.holders_of(device)) {
    holders.push_back(holder_json(holding->lease));
    holders.back()["name"] = value_or_null(!holding->name.empty(), holding->name);
  }
  return holders;
}

Json cordon_json(int chip, const Snapshot& snapshot) {
  const auto cordon = snapshot.cordons.find(chip);
  if (cordon == snapshot.cordons.end()) return nullptr;
  return {{"reason", cordon->second.reason}, {"since", cordon->second.since}};
}

Json chip_json(const ChipSurvey& surveyed, const Survey& survey, const Snapshot& snapshot) {
  const Chip& chip = surveyed.chip;
  const auto text = [](const std::string& value) { return value_or_null(!value.empty(), value); };
  Json slices = Json::array();
  for (const Slice& slice : slices_on(surveyed)) {
    slices.push_back({{"id", slice.id},
                      {"template", slice.template_name},
                      {"memory_bytes", value_or_null(slice.memory_bytes != 0, slice.memory_bytes)},
                      {"in_use", slice.used},
                      {"holders", holders_json(survey, slice.id)}});
  }
  const std::int64_t used = surveyed.readings.used_memory_bytes;
  const Pool* pool = snapshot.config.pool_of(chip.id);
  const auto silence = survey.silent_chips.find(chip.id);
  const bool answers = silence == survey.silent_chips.end();
  return {
      {"id", chip.id},
      {"card", value_or_null(chip.card >= 0, chip.card)},
      {"chip_in_card", value_or_null(chip.card >= 0 && chip.index_in_card >= 0, chip.index_in_card)},
      {"logic_id", value_or_null(chip.logic_id >= 0, chip.logic_id)},
      {"model", text(chip.name)},
      {"product", text(chip.product)},
      {"die_id", text(chip.die_id)},
      {"pci_address", text(chip.pci_address)},
      {"numa_node", value_or_null(chip.numa_node >= 0, chip.numa_node)},
      {"health", health_name(surveyed.state.health)},
      {"memory_bytes", value_or_null(chip.memory_bytes != 0, chip.memory_bytes)},
      {"memory_used_bytes", value_or_null(used >= 0, used)},
      {"memory_promised_bytes", value_or_null(!is_rootless(), promised_memory(chip.id, snapshot))},
      {"memory_bookable_bytes", value_or_null(chip.memory_bytes != 0, bookable_memory(chip.id, snapshot))},
      {"pool", pool == nullptr ? Json() : Json(pool->name)},
      {"pool_mode", pool == nullptr ? Json() : Json(name_of(pool->mode))},
      {"cordon", cordon_json(chip.id, snapshot)},
      {"shared", value_or_null(answers, surveyed.state.shared)},
      {"allowed", snapshot.config.allows(chip.id)},
      {"holders", holders_json(survey, chip.id)},
      {"slices", slices},
      {"templates_that_fit", templates_that_fit(chip, snapshot)},
      {"error", answers ? Json() : Json(silence->second.what())}};
}

Cell number_cell(int number) { return {number < 0 ? "-" : std::to_string(number)}; }

Cell health_cell(int health) {
  return {health_name(health), health == 0 ? Tone::good : (health < 2 ? Tone::warning : Tone::bad)};
}

Cell memory_cell(const ChipSurvey& chip) {
  if (chip.chip.memory_bytes == 0) return {"-"};
  const std::int64_t used = chip.readings.used_memory_bytes;
  return {
      fmt::format("{} / {}", used < 0 ? "-" : rounded_bytes(used), rounded_bytes(chip.chip.memory_bytes))};
}

Cell promised_cell(int chip, const Snapshot& snapshot) {
  if (is_rootless()) return {"?"};
  const std::uint64_t promised = promised_memory(chip, snapshot);
  return {promised == 0 ? "-" : rounded_bytes(promised)};
}

Cell templates_cell(const Chip& chip, const Snapshot& snapshot) {
  if (!snapshot.config.allows(chip.id)) return {"(not in allowed_devices)", Tone::faint};
  if (snapshot.cordons.contains(chip.id)) return {"(cordoned)", Tone::warning};
  const std::vector<std::string> fitting = templates_that_fit(chip, snapshot);
  return {fitting.empty() ? "-" : join(fitting, " ")};
}

Cell held_by_cell(const Survey& survey, int device) {
  const std::vector<const Holding*> holders = survey.holders_of(device);
  if (holders.empty()) return {is_rootless() ? "?" : "-"};
  return {holders.size() == 1 ? holders.front()->label() : counted(holders.size(), "container")};
}

std::vector<Cell> chip_row(const ChipSurvey& surveyed, const Survey& survey, const Snapshot& snapshot) {
  const Chip& chip = surveyed.chip;
  const bool answers = !survey.silent_chips.contains(chip.id);
  const Pool* pool = snapshot.config.pool_of(chip.id);
  const std::size_t slices = answers ? slices_on(surveyed).size() : snapshot.nodes.slices_of(chip.id).size();
  const char* share_mode = surveyed.state.shared ? "on" : "off";
  return {number_cell(chip.id),
          number_cell(chip.card),
          number_cell(chip.card < 0 ? -1 : chip.index_in_card),
          {chip.name.empty() ? "-" : chip.name},
          answers ? health_cell(surveyed.state.health) : Cell{"no answer", Tone::bad},
          {pool == nullptr ? "-" : pool->name},
          memory_cell(surveyed),
          promised_cell(chip.id, snapshot),
          {answers ? share_mode : "?"},
          number_cell(chip.numa_node),
          slices == 0 ? held_by_cell(survey, chip.id) : Cell{counted(slices, "slice")},
          templates_cell(chip, snapshot)};
}

// The column POOL is left out on a host without pools.
template <class Item>
std::vector<Item> columns_for(const Config& config, std::vector<Item> row) {
  constexpr int pool_column = 5;
  if (config.pools.empty()) row.erase(row.begin() + pool_column);
  return row;
}

void print_chips(const Survey& survey, const Snapshot& snapshot) {
  Table chips(columns_for<std::string>(
      snapshot.config, {">ID", ">CARD", ">CHIP", "MODEL", "HEALTH", "POOL", ">MEMORY", ">PROMISED", "SHARE",
                        ">NUMA", "HELD BY", "TEMPLATES THAT FIT"}));
  Table slices({">SLICE", ">ON ID", "TEMPLATE", ">MEMORY", "IN USE", "HELD BY"});
  bool any_slice = false;
  for (const ChipSurvey& chip : chips_to_show(survey, snapshot)) {
    chips.add(columns_for(snapshot.config, chip_row(chip, survey, snapshot)));
    for (const Slice& slice : slices_on(chip)) {
      slices.add({number_cell(slice.id),
                  number_cell(chip.chip.id),
                  {slice.template_name},
                  {slice.memory_bytes == 0 ? "-" : rounded_bytes(slice.memory_bytes)},
                  {slice.used ? "yes" : "no"},
                  held_by_cell(survey, slice.id)});
      any_slice = true;
    }
  }
  print(chips.render());
  if (any_slice) print("\n" + slices.render());
  if (!snapshot.cordons.empty()) print_line();
  for (const auto& [chip, cordon] : snapshot.cordons) {
    print_line(fmt::format("Chip {} is cordoned{}", chip,
                           cordon.reason.empty() ? "." : ": " + printable(cordon.reason)));
  }
}

}  // namespace

int run_list(const ListOptions& options) {
  Surveyor surveyor(config_for_viewing());
  const Survey survey = surveyor.look();
  if (const auto& error = survey.driver_error) {
    if (!is_rootless() || list_device_nodes(surveyor.host().dev_folder).chips.empty()) throw Error(*error);
    throw Error("the driver refuses this user", error->what_and_cause(),
                "run it with sudo, or join the group of /dev/davinci_manager");
  }
  const Snapshot snapshot = snapshot_of(surveyor.host(), survey);
  for (const Pool& pool : snapshot.config.pools) {
    if (const auto mistake = check_pool_chips(pool, snapshot)) print_warning(mistake->line());
  }
  if (options.json) {
    Json chips = Json::array();
    for (const ChipSurvey& chip : chips_to_show(survey, snapshot))
      chips.push_back(chip_json(chip, survey, snapshot));
    print_json({{"chips", chips}});
  } else {
    print_chips(survey, snapshot);
  }
  for (const auto& [chip, error] : survey.silent_chips) print_warning(error.what());
  return survey.silent_chips.empty() ? exit_fine : exit_failed;
}

}  // namespace vnpu
