#pragma once

#include <optional>
#include <string>

#include "core/base/trust.hpp"
#include "core/config/config.hpp"
#include "core/driver/chip_cache.hpp"
#include "core/driver/chip_table.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/driver.hpp"
#include "core/lease/store.hpp"

namespace vnpu {

// The machine that grants are made on. It asks the driver only for facts that someone wants.
class Host {
 public:
  Host(Config config, Driver& driver, const std::string& state = state_folder,
       std::string dev_folder = "/dev");

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Driver& driver() { return driver_; }
  [[nodiscard]] const LeaseStore& store() const { return store_; }
  [[nodiscard]] const ChipCache& cache() const { return cache_; }
  [[nodiscard]] const std::string& dev_folder() const { return dev_folder_; }
  [[nodiscard]] DeviceNodes nodes() const { return list_device_nodes(dev_folder_); }
  [[nodiscard]] const ChipTable& chip_table();

  // From the cache if it is current, and then without health or share mode.
  [[nodiscard]] const Inventory& inventory();
  // From the driver, asked once.
  const Inventory& fresh_inventory();

  // Runs a decision, and once more on the driver's word if it refused on cached facts.
  template <class Decision>
  auto decide(const Decision& decision) {
    try {
      return decision();
    } catch (const DriverError&) {
      throw;
    } catch (const Error&) {
      if (!inventory_ || fresh_) throw;
    }
    fresh_inventory();
    return decision();
  }

  // For looking without changing anything, not even the cache.
  void set_read_only() { read_only_ = true; }
  [[nodiscard]] bool is_read_only() const { return read_only_; }

 private:
  Config config_;
  Driver& driver_;
  LeaseStore store_;
  std::string dev_folder_;
  ChipCache cache_;
  std::optional<ChipTable> chip_table_;
  std::optional<Inventory> inventory_;
  bool fresh_ = false;
  bool read_only_ = false;
};

}  // namespace vnpu
