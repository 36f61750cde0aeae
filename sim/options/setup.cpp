#include "sim/options/setup.hpp"

#include <sys/un.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "sim/options/values.hpp"

namespace vnpu::sim {
namespace {

// Chip 63's last slice has the highest id that the HAL looks for.
constexpr int max_chips = 64;

// Returns the listed ids, or else `count` ids from `first` in steps of `step`.
std::vector<int> choose_ids(const std::optional<std::vector<int>>& listed, std::string_view option, int count,
                            int first, int step) {
  std::vector<int> ids = listed.value_or(std::vector<int>{});
  for (int i = 0; !listed && i < count; ++i) ids.push_back(first + i * step);
  if (std::ssize(ids) == count && std::ranges::adjacent_find(ids, std::greater_equal{}) == ids.end())
    return ids;
  throw Error(fmt::format("cannot use {} {}", option, join(ids, ",")),
              fmt::format("this host needs {} ascending ids", count), "change the list or --chips");
}

std::optional<std::vector<int>> id_option(const OptionalText& text, std::string_view name, int most) {
  return text ? std::optional(parse_id_list(*text, name, most)) : std::nullopt;
}

std::vector<Chip> make_chips(const Up& options, const Model& model) {
  const bool sparse = options.sparse;
  const auto listed_ids = id_option(options.physical_ids, "--physical-ids", max_chips - 1);
  const auto listed_cards = id_option(options.card_ids, "--card-ids", 65535);
  int count = model.system_on_chip ? 1 : 8;
  if (listed_ids) count = static_cast<int>(listed_ids->size());
  if (options.chips) {
    count = static_cast<int>(parse_number(*options.chips, "--chips", 1, sparse ? max_chips / 2 : max_chips));
  }
  const int card_count = (count + model.chips_per_card - 1) / model.chips_per_card;
  const std::vector<int> ids =
      choose_ids(listed_ids, "--physical-ids", count, sparse ? 1 : 0, sparse ? 2 : 1);
  const std::vector<int> cards =
      choose_ids(listed_cards, "--card-ids", card_count, sparse ? 8 : 0, sparse ? 4 : 1);
  std::vector<Chip> chips;
  chips.reserve(count);
  for (int i = 0; i < count; ++i) {
    chips.push_back({.id = ids[i],
                     .card = cards[i / model.chips_per_card],
                     .position = i,
                     .power_deciwatts = model.has_hbm() ? 935 : 128});
  }
  return chips;
}

void switch_share_on(Setup& setup, std::string_view text) {
  Machine machine = make_machine(setup);
  for (const int id : select_chips(setup.chips, text)) std::ignore = machine.set_shared(id, true);
  setup.chips = machine.chips;
}

void set_prefix(Setup& setup, const std::string& prefix) {
  if (prefix.starts_with('/') && printable(prefix) == prefix) {
    setup.prefix = clean_path(prefix);
    if (setup.prefix != "/" && setup.socket_path().size() < sizeof(sockaddr_un::sun_path)) return;
  }
  throw Error("cannot use --prefix " + quote(prefix),
              "it must be an absolute directory of at most 70 characters", "try /opt/Ascend");
}

}  // namespace

Setup make_setup(const Up& options) {
  Setup setup;
  setup.model = &require_model(options.model);
  setup.chips = make_chips(options, *setup.model);
  setup.install_for_all = options.install_for_all;
  setup.renumber = options.renumber;
  if (setup.model->family == Family::a3) setup.settings.hccs_group_size = 16;
  if (options.hccs_group) {
    setup.settings.hccs_group_size =
        static_cast<int>(parse_number(*options.hccs_group, "--hccs-group", 1, max_chips));
  }
  if (options.driver_version) setup.settings.driver_version = printable(*options.driver_version);
  if (options.prefix) set_prefix(setup, *options.prefix);
  if (options.share) switch_share_on(setup, *options.share);
  return setup;
}

std::vector<int> select_chips(const std::vector<Chip>& chips, std::string_view text) {
  std::vector<int> present;
  present.reserve(chips.size());
  for (const Chip& chip : chips) present.push_back(chip.id);
  if (text == "all") return present;
  std::vector<int> ids = parse_id_list(text, "chip", max_chips - 1);
  for (const int id : ids) {
    if (std::ranges::count(present, id) == 0) {
      throw Error(fmt::format("cannot use chip {}", id), "the simulated host has chips " + join(present),
                  "choose from these");
    }
  }
  return ids;
}

Machine make_machine(const Setup& setup) {
  Machine machine(*setup.model, setup.chips);
  machine.settings = setup.settings;
  return machine;
}

}  // namespace vnpu::sim
