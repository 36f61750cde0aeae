#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/observe/forked_reader.hpp"
#include "core/base/error.hpp"
#include "core/driver/readings.hpp"
#include "core/host/handles.hpp"
#include "core/sharing/chip_time.hpp"

// One look at the chips and at who uses them. It changes nothing and takes no lock.
namespace vnpu {

struct ChipSurvey {
  Chip chip;
  ChipState state;
  ChipReadings readings;
  std::optional<ChipSlices> slices;  // Nothing if the driver does not say.
};

// What a container uses and may use of one chip, over all of its slices there.
struct ChipTotal {
  std::uint64_t driver_bytes = 0;
  std::uint64_t limit_bytes = 0;
  std::size_t processes = 0;
};

// One device of one container.
struct DeviceHolding {
  GrantedDevice granted;
  int index = 0;                              // This is the device's number inside the container.
  std::uint64_t size_bytes = 0;               // This is the size of the chip or slice, or 0 if it is unknown.
  std::uint64_t quota_bytes = 0;              // This is a scheduler's quota that another limiter enforces.
  std::optional<std::uint64_t> ledger_bytes;  // This is libvnpu's count, which the container can forge.
  std::uint64_t refusals = 0;                 // The container can forge this too.
  std::optional<std::uint64_t> driver_bytes;  // This is the driver's count for `pids`.
  std::vector<int> pids;
  std::optional<ChipTime> chip_time;  // Only a container with a compute cap or a weight measures this.
  std::optional<ChipTotal> with_other_slices;  // This is set if the container has several slices of the chip.

  // The memory limit or the scheduler's quota, or 0 for none.
  [[nodiscard]] std::uint64_t limit_bytes() const;
  // The limit, or without one the size of the device.
  [[nodiscard]] std::uint64_t allowed_bytes() const;
  [[nodiscard]] std::optional<std::uint64_t> used_bytes() const;
  [[nodiscard]] ChipTotal chip_total() const;
  // The driver also counts each process's own overhead on the chip, which libvnpu never sees.
  [[nodiscard]] std::uint64_t tolerance_bytes() const;
  [[nodiscard]] bool is_over_limit() const;
};

// One lease, with what could be seen of its container.
struct Holding {
  enum State {
    starting,  // The runtime is still creating the container.
    created,   // The container exists, and the engine has not started it.
    running,
    ended,
  };

  Lease lease;
  State state = running;
  std::string name;      // This is the engine's name for the container, if it has one.
  bool visible = false;  // The container's first process lives, and is in our PID namespace.
  bool files_hang = false;
  bool ledger_damaged = false;
  std::optional<bool> preloads_limiter;  // This is set for a limited container whose files have been read.
  std::vector<DeviceHolding> devices;

  [[nodiscard]] bool has_container() const { return state == created || state == running; }
  // "web", "4eacb03d3ccc" or "default/demo/main". It is not escaped.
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
  std::map<int, int> cards;           // This has the card of each chip that the driver lists, or -1.
  std::vector<ChipSurvey> chips;      // These chips have answered.
  std::map<int, Error> silent_chips;  // These did not answer while others did.
  std::optional<Error> driver_error;  // If this is set, there are no chips.
  std::vector<Holding> holdings;      // These are ordered by their first device, and then by age.
  std::vector<OtherProcess> other_processes;
  std::vector<DamagedLease> damaged;

  // The driver's error, or that of the first silent chip.
  [[nodiscard]] std::optional<Error> driver_trouble() const;
  [[nodiscard]] std::vector<int> chip_ids() const;
  [[nodiscard]] const ChipSurvey* find_chip(int id) const;
  // This includes the chip itself, and chips that are silent.
  [[nodiscard]] std::vector<int> chips_on_card_of(int id) const;
  // Those that have not ended and have this chip itself or this slice.
  [[nodiscard]] std::vector<const Holding*> holders_of(int device) const;
};

// These are the two steps of a survey. Only root gets the holdings. The reader remembers which containers'
// files hang.
[[nodiscard]] ChipSurvey survey_chip(Driver& driver, int chip, ReadingScope scope);
void survey_containers(const HostHandles& host, ForkedReader& reader, Survey& survey);

[[nodiscard]] std::string titles_of(const std::vector<const Holding*>& holdings);

// "good", "minor", "major", "critical" or "unknown".
[[nodiscard]] const char* health_name(int health);

}  // namespace vnpu
