#pragma once

#include <optional>
#include <string>

#include "core/base/process.hpp"
#include "core/driver/driver_error.hpp"
#include "core/driver/facts.hpp"

namespace vnpu {

// Both are in core/driver/readings.hpp.
struct ChipReadings;
enum class ReadingScope;

// Everything that we ask of the Ascend driver. Each call throws an Error, a DriverError if the driver is at
// fault.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  [[nodiscard]] virtual Inventory inventory() = 0;
  [[nodiscard]] virtual Topology topology() = 0;
  [[nodiscard]] virtual ChipReadings readings(int chip, ReadingScope scope) = 0;
  [[nodiscard]] virtual ChipSlices slices(int chip) = 0;
  virtual void create_slice(int id, const std::string& template_name) = 0;
  virtual void destroy_slice(int id) = 0;
  virtual void set_share_mode(int chip, bool shared) = 0;

  // The process that will carry out the next call. A call is in doubt for as long as that lives.
  [[nodiscard]] virtual Process worker() = 0;
};

}  // namespace vnpu
