#include "cli/commands/list.hpp"

#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/survey.hpp"
#include "cli/view/lease_json.hpp"
#include "cli/view/table.hpp"
#include "core/base/text.hpp"
#include "core/start/this_host.hpp"

namespace vnpu {
namespace {

// None while a container has the chip itself.
std::vector<std::string> templates_that_fit(const ChipSurvey& chip, const Survey& survey, Host& host) {
  const ChipModel* model = host.chip_table().find(chip.chip);
  if (model == nullptr || !chip.slices || std::ssize(chip.slices->slices) >= model->slice_ids) return {};
  for (const Holding* holder : survey.holders_of(chip.chip.id)) {
    if (!holder->lease.only_sees_chips()) return {};
  }
  std::vector<std::string> names;
  for (const SliceTemplate& shape : model->templates) {
    if (shape.fits(*chip.slices)) names.push_back(shape.name);
  }
  return names;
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

Json chip_json(const ChipSurvey& surveyed, const Survey& survey, Host& host) {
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
  return {{"id", chip.id},
          {"card", value_or_null(chip.card >= 0, chip.card)},
          {"chip_in_card", value_or_null(chip.card >= 0, chip.index_in_card)},
          {"logic_id", chip.logic_id},
          {"model", text(chip.name)},
          {"product", text(chip.product)},
          {"die_id", text(chip.die_id)},
          {"pci_address", text(chip.pci_address)},
          {"numa_node", value_or_null(chip.numa_node >= 0, chip.numa_node)},
          {"health", health_name(surveyed.state.health)},
          {"memory_bytes", value_or_null(chip.memory_bytes != 0, chip.memory_bytes)},
          {"memory_used_bytes", value_or_null(used >= 0, used)},
          {"shared", surveyed.state.shared},
          {"allowed", host.config().allows(chip.id)},
          {"holders", holders_json(survey, chip.id)},
          {"slices", slices},
          {"templates_that_fit", templates_that_fit(surveyed, survey, host)}};
}

Cell number_cell(int number) { return {number < 0 ? "-" : std::to_string(number)}; }

Cell memory_cell(const ChipSurvey& chip) {
  if (chip.chip.memory_bytes == 0) return {"-"};
  const std::int64_t used = chip.readings.used_memory_bytes;
  return {
      fmt::format("{} / {}", used < 0 ? "-" : rounded_bytes(used), rounded_bytes(chip.chip.memory_bytes))};
}

Cell held_by_cell(const Survey& survey, int device) {
  const std::vector<const Holding*> holders = survey.holders_of(device);
  if (holders.empty()) return {is_rootless() ? "?" : "-"};
  return {holders.size() == 1 ? holders.front()->label() : counted(holders.size(), "container")};
}

std::vector<Cell> chip_row(const ChipSurvey& surveyed, const Survey& survey, Host& host) {
  const Chip& chip = surveyed.chip;
  const int health = surveyed.state.health;
  const std::vector<std::string> fitting = templates_that_fit(surveyed, survey, host);
  const std::size_t slices = slices_on(surveyed).size();
  return {number_cell(chip.id),
          number_cell(chip.card),
          number_cell(chip.card < 0 ? -1 : chip.index_in_card),
          {chip.name},
          {health_name(health), health == 0 ? Tone::good : (health < 2 ? Tone::warning : Tone::bad)},
          memory_cell(surveyed),
          {surveyed.state.shared ? "on" : "off"},
          number_cell(chip.numa_node),
          slices == 0 ? held_by_cell(survey, chip.id) : Cell{counted(slices, "slice")},
          !host.config().allows(chip.id) ? Cell{"(not in allowed_devices)", Tone::faint}
                                         : Cell{fitting.empty() ? "-" : join(fitting, " ")}};
}

void print_chips(const Survey& survey, Host& host) {
  Table chips({">ID", ">CARD", ">CHIP", "MODEL", "HEALTH", ">MEMORY", "SHARE", ">NUMA", "HELD BY",
               "TEMPLATES THAT FIT"});
  Table slices({">SLICE", ">ON ID", "TEMPLATE", ">MEMORY", "IN USE", "HELD BY"});
  bool any_slice = false;
  for (const ChipSurvey& chip : survey.chips) {
    chips.add(chip_row(chip, survey, host));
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
}

}  // namespace

int run_list(const ListOptions& options) {
  ThisHost machine(config_for_viewing());
  const Survey survey = survey_host(machine.host);
  if (const auto& error = survey.driver_error) {
    if (!is_rootless() || machine.host.nodes().chips.empty()) throw Error(*error);
    throw Error("the driver refuses this user", error->what_and_cause(),
                "run it with sudo, or join the group of /dev/davinci_manager");
  }
  if (!options.json) {
    print_chips(survey, machine.host);
    return exit_fine;
  }
  Json chips = Json::array();
  for (const ChipSurvey& chip : survey.chips) chips.push_back(chip_json(chip, survey, machine.host));
  print_json({{"chips", chips}});
  return exit_fine;
}

}  // namespace vnpu
