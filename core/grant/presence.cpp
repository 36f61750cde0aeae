#include "core/grant/presence.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/base/waiting.hpp"
#include "core/discover/board.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

bool has_manager(const DeviceNodes& nodes) {
  return nodes.has("davinci_manager") || nodes.has("davinci_manager_docker");
}

// A chip that this host once had may be on its way. Any other id is a mistake, and is refused at once.
bool is_starting_up(const Host& host, const Request& request, const DeviceNodes& nodes) {
  if (!has_manager(nodes) || nodes.chips.empty()) return true;
  return std::ranges::any_of(request.devices.ids, [&](int id) {
    return !nodes.has_device(chip_of(id)) &&
           std::ranges::count(host.cache().last_known(), chip_of(id), &Chip::id) != 0;
  });
}

Error missing_node(std::string_view name) {
  return {"cannot attach NPUs", fmt::format("the Ascend driver has not made /dev/{}", name),
          "check that it is loaded with 'npu-smi info', and run 'vnpuctl doctor'"};
}

// npu-smi's first column is the card, which users take for the chip's id.
std::string card_hint(Host& host, int id) {
  std::vector<int> chips;
  try {
    const std::vector<Chip> cached = host.cache().current();
    for (const Chip& chip : cached.empty() ? host.fresh_inventory().chips : cached) {
      if (chip.card == id) chips.push_back(chip.id);
    }
  } catch (const Error&) {
    return "";
  }
  return chips.empty() ? "" : fmt::format("{} is a card id, and its chips are {}; ", id, join(chips, ","));
}

Error absent_device(Host& host, int id, const DeviceNodes& nodes) {
  if (is_slice_id(id)) {
    return {fmt::format("cannot attach slice {}", id),
            nodes.slices.empty() ? "this host has no slices" : "this host has slices " + join(nodes.slices),
            fmt::format("name one that exists, or have one made with a chip id and {}", template_variable)};
  }
  return {fmt::format("cannot attach chip {}", id),
          fmt::format("{}this host has chips {}", card_hint(host, id), join(nodes.chips)),
          fmt::format("choose from these in {}", devices_variable)};
}

std::vector<int> chips_with_die_ids(Host& host, const std::vector<std::string>& die_ids) {
  std::vector<int> ids;
  const std::vector<Chip>& chips = host.inventory().chips;
  for (const std::string& die_id : die_ids) {
    const auto chip =
        std::ranges::find(chips, lower(die_id), [](const Chip& other) { return lower(other.die_id); });
    if (chip == chips.end()) {
      throw Error("cannot attach the chip " + quote(die_id), "no chip of this host has that die id",
                  "compare HAMi's node annotation with 'vnpuctl list --json'");
    }
    if (std::ranges::count(ids, chip->id) == 0) ids.push_back(chip->id);
  }
  std::ranges::sort(ids);
  return ids;
}

Error not_allowed(std::string_view what, const Config& config) {
  const std::string allowed = join(config.allowed_devices.value_or(std::vector<int>()));
  return {
      what,
      R"("allowed_devices" lets containers have )" + (allowed.empty() ? "no chip" : "only chips " + allowed),
      fmt::format("choose from those, or change {}", config_file)};
}

}  // namespace

DeviceNodes await_driver_nodes(Host& host, const Request& request) {
  DeviceNodes nodes;
  wait_until(host.is_read_only() ? std::chrono::seconds(0) : host.config().device_wait, [&] {
    nodes = host.nodes();
    return !is_starting_up(host, request, nodes);
  });
  if (!has_manager(nodes)) throw missing_node("davinci_manager");
  if (nodes.chips.empty()) throw missing_node("davinci0 or any other chip's node");
  return nodes;
}

std::vector<int> named_devices(Host& host, const Request& request, const DeviceNodes& nodes) {
  const Config& config = host.config();
  if (may_have_lost_hdc_node(nodes) && !is_rootless() && has_lost_hdc_node(nodes, host.inventory().chips))
    throw missing_node("hisi_hdc");
  std::vector<int> ids =
      request.die_ids.empty() ? request.devices.ids : chips_with_die_ids(host, request.die_ids);
  if (request.devices.kind == DeviceSelection::all) {
    std::ranges::copy_if(nodes.chips, std::back_inserter(ids), [&](int chip) { return config.allows(chip); });
    if (ids.empty()) throw not_allowed("cannot attach all chips", config);
  }
  for (const int id : ids) {
    if (!nodes.has_device(id)) throw absent_device(host, id, nodes);
    if (!config.allows(chip_of(id)))
      throw not_allowed(fmt::format("cannot attach {} {}", is_slice_id(id) ? "slice" : "chip", id), config);
  }
  return ids;
}

Chip facts_of(Host& host, int chip) {
  const Chip* facts = host.inventory().find(chip);
  if (facts == nullptr || facts->memory_bytes == 0) {
    throw Error(fmt::format("cannot use chip {}", chip), "the driver does not report it or its memory",
                "check its health with 'npu-smi info'");
  }
  return *facts;
}

}  // namespace vnpu
