#include "core/driver/chip_table.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/json_numbers.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

constexpr std::string_view built_in_chips =
#include "chips.json.inc"
    ;

ChipModel read_model(const Json& entry) {
  ChipModel model{
      .names = entry.at("names"),
      .aicore = entry.value("aicore", 0),
      .memory_bytes = entry.value("memory_mib", std::uint64_t{0}) << 20,
      .slice_ids = std::clamp(entry.value("slice_ids", slice_ids_per_chip), 1, slice_ids_per_chip),
      .reserve_percent = std::clamp(entry.value("reserve_percent", default_reserve_percent), 0, 90),
      .fabric_group = entry.value("fabric_group", 0)};
  for (const Json& item : entry.at("templates")) {
    model.templates.push_back({item.at("name"), item.at("aicore"), item.at("aicpu"),
                               item.at("memory_mib").get<std::uint64_t>() << 20});
  }
  std::ranges::stable_sort(model.templates, {}, &SliceTemplate::memory_bytes);
  return model;
}

bool name_matches(std::string_view pattern, std::string_view name) {
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
}

}  // namespace

// Memory is left out: a real slice is smaller than its nominal size, and cores run out with it anyway.
bool SliceTemplate::fits(const ChipSlices& chip) const {
  return aicore <= chip.free_aicore && aicpu <= chip.free_aicpu;
}

const SliceTemplate* ChipModel::find(std::string_view template_name) const {
  const auto found = std::ranges::find(templates, template_name, &SliceTemplate::name);
  return found == templates.end() ? nullptr : &*found;
}

const ChipModel* ChipTable::find(const Chip& chip) const {
  const auto found = std::ranges::find_if(models, [&](const ChipModel& model) {
    return (model.aicore == 0 || model.aicore == chip.aicore) &&
           std::ranges::any_of(model.names,
                               [&](const std::string& name) { return name_matches(name, chip.name); });
  });
  return found == models.end() ? nullptr : &*found;
}

std::uint64_t ChipTable::usable_memory(const Chip& chip) const {
  const ChipModel* model = find(chip);
  const int reserve = model == nullptr ? default_reserve_percent : model->reserve_percent;
  return ((chip.memory_bytes >> 20) * (100 - reserve) / 100) << 20;
}

ChipTable parse_chip_table(std::string_view text) {
  const Json file = parse_json(text, chip_table_file, Comments::allowed);
  if (holds_fraction(file))
    throw Error(fmt::format("cannot use {}", chip_table_file), "a number in it is not whole", "round it");
  ChipTable table;
  try {
    for (const Json& entry : file.at("models")) table.models.push_back(read_model(entry));
  } catch (const Json::exception& error) {
    throw Error(fmt::format("cannot use {}", chip_table_file), error.what(),
                "compare it with share/vnpu-runtime/chips.json");
  }
  return table;
}

ChipTable built_in_chip_table() { return parse_chip_table(built_in_chips); }

ChipTable load_chip_table(PathChecker& paths) {
  const auto text = paths.read(chip_table_file, 1 << 20);
  return text ? parse_chip_table(*text) : built_in_chip_table();
}

}  // namespace vnpu
