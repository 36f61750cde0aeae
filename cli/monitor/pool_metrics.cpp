#include <algorithm>

#include "cli/monitor/metric_groups.hpp"
#include "core/decide/chip_use.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

// A sum over some of the chips would be wrong, so there is none unless every chip has answered.
void add_pool_memory(const Pool& pool, const Survey& survey, const Snapshot& snapshot, const Labels& labels,
                     Exposition& page) {
  std::uint64_t total = 0;
  std::uint64_t promised = 0;
  std::int64_t used = 0;
  for (const int id : pool.chips) {
    const ChipSurvey* chip = survey.find_chip(id);
    if (chip == nullptr || chip->readings.used_memory_bytes < 0 || !snapshot.facts) return;
    total += snapshot.facts->table.usable_memory(chip->chip);
    promised += promised_memory(id, snapshot);
    used += chip->readings.used_memory_bytes;
  }
  page.add("vnpu_pool_memory_total_bytes", "The memory that programs can have on the pool's chips.", labels,
           static_cast<double>(total));
  page.add("vnpu_pool_memory_promised_bytes", "The memory that containers hold in the pool.", labels,
           static_cast<double>(promised));
  page.add("vnpu_pool_memory_used_bytes", "The memory in use on the pool's chips, with the driver's own.",
           labels, static_cast<double>(used));
}

void add_pool(const Pool& pool, const Survey& survey, const Snapshot& snapshot, Exposition& page) {
  const Labels labels{{"pool", pool.name}, {"mode", name_of(pool.mode)}};
  for (const int chip : pool.chips)
    page.add("vnpu_chip_pool_info", "1 for each chip of a pool.",
             Labels{{"id", std::to_string(chip)}} + labels, 1);
  const auto cordoned =
      std::ranges::count_if(pool.chips, [&](int chip) { return snapshot.cordons.contains(chip); });
  const auto containers = std::ranges::count_if(snapshot.tenancy.live, [&](const Lease& lease) {
    return std::ranges::any_of(lease.devices,
                               [&](const GrantedDevice& device) { return pool.has(chip_of(device.id)); });
  });
  page.add("vnpu_pool_chips", "The chips of the pool.", labels, static_cast<double>(pool.chips.size()));
  page.add("vnpu_pool_cordoned_chips", "The pool's chips that are cordoned.", labels,
           static_cast<double>(cordoned));
  page.add("vnpu_pool_containers", "The containers on the pool's chips.", labels,
           static_cast<double>(containers));
  add_pool_memory(pool, survey, snapshot, labels, page);
}

}  // namespace

void add_pool_metrics(const Survey& survey, const Snapshot& snapshot, Exposition& page) {
  // A chip that has failed is the usual one to be cordoned, and may have lost its device node.
  std::map<int, Cordon> chips = snapshot.cordons;
  for (const int chip : snapshot.nodes.chips) chips.try_emplace(chip);
  for (const auto& [chip, cordon] : chips) {
    page.add("vnpu_chip_cordoned", "1 if the operator has taken the chip out of use.",
             {{"id", std::to_string(chip)}, {"reason", cordon.reason}},
             snapshot.cordons.contains(chip) ? 1 : 0);
  }
  for (const int chip : survey.chip_ids()) {
    page.add("vnpu_chip_memory_promised_bytes", "The memory that containers hold on the chip.",
             {{"id", std::to_string(chip)}}, static_cast<double>(promised_memory(chip, snapshot)));
  }
  for (const Pool& pool : snapshot.config.pools) add_pool(pool, survey, snapshot, page);
}

}  // namespace vnpu
