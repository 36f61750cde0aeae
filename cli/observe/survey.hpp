#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/driver/readings.hpp"
#include "core/grant/host.hpp"

// One look at the chips and at who uses them. It changes nothing and takes no lock.
namespace vnpu {

struct ChipSurvey {
  Chip chip;
  ChipState state;
  ChipReadings readings;
  std::optional<ChipSlices> slices;  // Nothing if the driver does not say.
};

// One device of one container.
struct DeviceHolding {
  GrantedDevice granted;
  int index = 0;                              // Its number inside the container.
  std::uint64_t size_bytes = 0;               // Of the chip or slice; 0 if unknown.
  std::optional<std::uint64_t> ledger_bytes;  // By libvnpu's count, which the container can forge.
  std::uint64_t refusals = 0;                 // Likewise.
  std::optional<std::uint64_t> driver_bytes;  // By the driver's count for `pids`.
  std::vector<int> pids;

  [[nodiscard]] std::optional<std::uint64_t> used_bytes() const;
  // The driver also counts each process's own overhead on the chip, which libvnpu never sees.
  [[nodiscard]] std::uint64_t tolerance_bytes() const;
  [[nodiscard]] bool is_over_limit() const;
};

struct Holding {
  enum State { starting, running, ended };

  Lease lease;
  State state = running;
  std::string name;  // The engine's name for the container, if it has one.
  bool ledger_damaged = false;
  std::vector<DeviceHolding> devices;

  // "web", "4eacb03d3ccc" or "default/demo/main". Not escaped.
  [[nodiscard]] std::string label() const;
  // "container web" or "pod default/demo (main)", escaped.
  [[nodiscard]] std::string title() const;
  [[nodiscard]] bool cannot_be_freed() const;
};

// A process on a chip that belongs to no lease.
struct OtherProcess {
  int chip = 0;
  int pid = 0;
  std::string command;
  std::uint64_t bytes = 0;
  bool in_container = false;
};

struct Survey {
  std::vector<ChipSurvey> chips;
  std::optional<Error> driver_error;  // Then there are no chips.
  std::vector<Holding> holdings;      // By first device, then by age.
  std::vector<OtherProcess> other_processes;
  std::vector<DamagedLease> damaged;

  [[nodiscard]] const ChipSurvey* find_chip(int id) const;
  // Those that have not ended and have this chip itself or this slice.
  [[nodiscard]] std::vector<const Holding*> holders_of(int device) const;
};

// Only root gets the holdings.
[[nodiscard]] Survey survey_host(Host& host);

[[nodiscard]] std::string titles_of(const std::vector<const Holding*>& holdings);

// "good", "minor", "major", "critical" or "unknown".
[[nodiscard]] const char* health_name(int health);

}  // namespace vnpu
