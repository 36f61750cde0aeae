#include "core/driver/chip_cache.hpp"

#include <fmt/core.h>

#include "core/base/files.hpp"
#include "core/base/process.hpp"
#include "core/driver/facts_json.hpp"

namespace vnpu {

ChipCache::ChipCache(std::string file, std::string dev_folder)
    : file_(std::move(file)), dev_folder_(std::move(dev_folder)) {}

std::string ChipCache::driver_generation() const {
  const auto manager = stat_path(dev_folder_ + "/davinci_manager");
  return manager ? fmt::format("{} {} {}", current_boot_id(), manager->st_ino, manager->st_ctime)
                 : current_boot_id();
}

std::vector<Chip> ChipCache::load(bool any_generation) const {
  try {
    const Json cache = parse_json(read_file(file_, 1 << 20).value_or("{}"), file_);
    if (!cache.contains("chips") || (!any_generation && member(cache, "generation") != driver_generation()))
      return {};
    return cache.at("chips");
  } catch (const std::exception&) {
    return {};
  }
}

std::vector<Chip> ChipCache::current() const { return load(false); }

std::vector<Chip> ChipCache::last_known() const { return load(true); }

void ChipCache::store(const std::vector<Chip>& chips) const noexcept {
  try {
    const std::string text = dump_json({{"generation", driver_generation()}, {"chips", chips}});
    if (Json(current()) == Json(chips)) return;
    make_directories(parent_path(file_), 0700);
    replace_file(file_, text, 0600);
  } catch (...) {
    return;
  }
}

}  // namespace vnpu
