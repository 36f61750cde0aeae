#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "abi/dcmi.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/driver.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/readings.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {

// 910B3 chips, in share mode at first, that hold four vir05_1c_16g each, with plain files for nodes.
class FakeDriver final : public Driver {
 public:
  enum class Fault { none, refuses, silent_before, silent_after };
  static constexpr int chip_count = 3;
  static constexpr int slices_per_chip = 4;
  static constexpr const char* shape = "vir05_1c_16g";

  explicit FakeDriver(const ScratchFolder& folder) : folder_(folder) {
    for (const char* name : {"davinci_manager", "hisi_hdc"}) folder.write(fmt::format("dev/{}", name), "");
    for (int chip = 0; chip < chip_count; ++chip) folder.write("dev/" + node_name(chip), "");
  }

  std::map<int, int> list_chips() override {
    ++listings;
    if (before_listing) before_listing();
    return {{0, 0}, {1, 1}, {2, 2}};
  }

  ChipReport report(int chip, ShortWait /*wait*/) override {
    if (silent_chips.contains(chip)) throw DriverError("x", "no answer", "y", DriverError::Silence::hung);
    return {{.id = chip, .card = chip, .name = "910B3", .memory_bytes = 64 * gib},
            {.chip = chip, .health = unhealthy.contains(chip) ? 2 : 0, .shared = !unshared.contains(chip)}};
  }

  ChipSlices slices(int chip, ShortWait /*wait*/ = std::nullopt) override {
    ChipSlices found;
    for (const int id : existing) {
      if (chip_of(id) == chip) found.slices.push_back({.id = id, .template_name = shape, .used = in_use});
    }
    found.free_aicpu = slices_per_chip - static_cast<int>(found.slices.size());
    found.free_aicore = 5 * found.free_aicpu;
    return found;
  }

  int create_slice(int id, const std::string& /*template_name*/) override {
    if (forced_id) id = *forced_id;
    if (before_create) std::exchange(before_create, nullptr)(id);
    with_fault([&] {
      if (existing.contains(id) || slices(chip_of(id)).free_aicpu == 0)
        throw DriverError("x", "create", dcmi::kInternalError);
      add(id);
    });
    return id;
  }

  void destroy_slice(int id) override {
    if (before_destroy) std::exchange(before_destroy, nullptr)(id);
    with_fault([&] { drop(id); });
    if (!std::exchange(undo_next_destroy, false)) return;
    add(id);
    throw DriverError("x", "destroy", dcmi::kInternalError);
  }

  void add(int id) {
    existing.insert(id);
    folder_.write("dev/" + node_name(id), "");
  }

  // The file is kept under another name, so that its inode number is not used again.
  void drop(int id) {
    existing.erase(id);
    (void)::rename((folder_ / ("dev/" + node_name(id))).c_str(),
                   (folder_ / fmt::format("dropped{}", ++dropped_)).c_str());
  }

  Topology topology(const std::vector<int>& chips, ShortWait /*wait*/) override { return {.chips = chips}; }
  ChipReadings readings(int /*chip*/, ReadingScope /*scope*/) override { return {}; }
  void set_share_mode(int chip, bool /*shared*/) override {
    switched.push_back(chip);
    unshared.erase(chip);
  }
  void restart() override {}
  // A process that has ended. It is from an earlier boot, unless calls are to stay in doubt.
  Process worker() override {
    Process ended = identify_process(::getpid());
    ended.start_time += 100;
    return calls_linger ? ended : Process{.boot_id = "earlier"};
  }

  std::set<int> existing;
  std::set<int> unshared;
  std::set<int> unhealthy;
  std::set<int> silent_chips;
  std::vector<int> switched;
  std::optional<int> forced_id;  // As a driver would that ignores the id that it is asked for.
  int listings = 0;
  std::function<void()> before_listing;
  Fault next_fault = Fault::none;
  bool calls_linger = false;
  bool in_use = false;
  bool undo_next_destroy = false;  // As the driver does when it cannot update /etc/vnpu.cfg.
  std::function<void(int)> before_create;
  std::function<void(int)> before_destroy;

 private:
  void with_fault(const std::function<void()>& effect) {
    const Fault fault = std::exchange(next_fault, Fault::none);
    if (fault == Fault::refuses) throw DriverError("x", "call", dcmi::kIoctlFailed);
    if (fault != Fault::silent_before) effect();
    if (fault != Fault::none) throw DriverError("x", "no answer", "y");
  }

  const ScratchFolder& folder_;
  int dropped_ = 0;
};

}  // namespace vnpu
