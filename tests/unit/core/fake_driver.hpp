#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "abi/dcmi.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/driver.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/readings.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {

// 910B3 chips in share mode that hold four vir05_1c_16g each, with plain files for nodes.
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

  Inventory inventory() override {
    Inventory found;
    for (int chip = 0; chip < chip_count; ++chip) {
      found.chips.push_back({.id = chip, .name = "910B3", .memory_bytes = 64 * gib});
      found.states.push_back({.chip = chip, .health = 0, .shared = true});
    }
    return found;
  }

  ChipSlices slices(int chip) override {
    ChipSlices found;
    for (const int id : existing) {
      if (chip_of(id) == chip) found.slices.push_back({.id = id, .template_name = shape, .used = in_use});
    }
    found.free_aicpu = slices_per_chip - static_cast<int>(found.slices.size());
    found.free_aicore = 5 * found.free_aicpu;
    return found;
  }

  void create_slice(int id, const std::string& /*template_name*/) override {
    if (before_create) std::exchange(before_create, nullptr)(id);
    with_fault([&] {
      if (existing.contains(id) || slices(chip_of(id)).free_aicpu == 0)
        throw DriverError("x", "create", dcmi::kInternalError);
      add(id);
    });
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

  Topology topology() override { return {}; }
  ChipReadings readings(int /*chip*/, ReadingScope /*scope*/) override { return {}; }
  void set_share_mode(int /*chip*/, bool /*shared*/) override {
    ADD_FAILURE() << "share mode is never switched unasked";
  }
  // From an earlier boot unless calls are to stay in doubt.
  Process worker() override {
    return calls_linger ? identify_process(::getpid()) : Process{.boot_id = "earlier"};
  }

  std::set<int> existing;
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
