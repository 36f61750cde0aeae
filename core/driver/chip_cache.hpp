#pragma once

#include <string>
#include <vector>

#include "core/driver/facts.hpp"

namespace vnpu {

// The chips that the driver last reported, kept on disk because initialising it is slow.
class ChipCache {
 public:
  ChipCache(std::string file, std::string dev_folder);

  // Nothing after a reboot or a reload of the driver, or if the file is damaged.
  [[nodiscard]] std::vector<Chip> current() const;
  // Whatever was last stored, however long ago.
  [[nodiscard]] std::vector<Chip> last_known() const;
  // A cache that cannot be written only costs time, so this never fails.
  void store(const std::vector<Chip>& chips) const noexcept;

 private:
  [[nodiscard]] std::string driver_generation() const;
  [[nodiscard]] std::vector<Chip> load(bool any_generation) const;

  std::string file_;
  std::string dev_folder_;
};

}  // namespace vnpu
