#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/process.hpp"
#include "core/driver/driver_error.hpp"
#include "core/driver/facts.hpp"

namespace vnpu {

// Both are in core/driver/readings.hpp.
struct ChipReadings;
enum class ReadingScope;

// How long to wait for an answer, where that is less than the driver's timeout.
using ShortWait = std::optional<std::chrono::milliseconds>;

// Everything that we ask of the Ascend driver. Each call throws an Error, which is a DriverError if the
// driver is at fault. Most calls name one chip, so that a chip that hangs holds up no question about another.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  // Initialises the driver if need be, and gives the card of each chip, or -1.
  virtual std::map<int, int> list_chips() = 0;
  [[nodiscard]] virtual ChipReport report(int chip, ShortWait wait) = 0;
  [[nodiscard]] virtual Topology topology(const std::vector<int>& chips, ShortWait wait) = 0;
  [[nodiscard]] virtual ChipReadings readings(int chip, ReadingScope scope) = 0;
  [[nodiscard]] virtual ChipSlices slices(int chip, ShortWait wait) = 0;
  // Returns the new slice's id, which is another one if the driver ignores our choice.
  [[nodiscard]] virtual int create_slice(int id, const std::string& template_name) = 0;
  virtual void destroy_slice(int id) = 0;
  virtual void set_share_mode(int chip, bool shared) = 0;

  // The process that will carry out the next call. A call is in doubt for as long as that lives.
  [[nodiscard]] virtual Process worker() = 0;
  // Has the next call initialise the driver again. Its library finds the chips only at that time.
  virtual void restart() = 0;

  // The report of every chip.
  [[nodiscard]] Inventory inventory();
};

}  // namespace vnpu
