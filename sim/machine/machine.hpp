// The machine holds what the kernel driver knows: chips, slices, and the containers and processes that use
// them. It touches no file and no process. A "device" is a chip's physical id or a slice's id.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/machine/models.hpp"
#include "sim/machine/timeline.hpp"
#include "sim/protocol.hpp"

namespace vnpu::sim {

inline constexpr std::uint64_t mib = std::uint64_t{1} << 20;
inline constexpr std::size_t max_claiming_containers = 128;

struct Chip {
  int id = 0;
  int card = 0;
  int position = 0;     // This is its place among all chips, and its logic id on the host.
  bool present = true;  // An absent chip has no device node, and the driver does not list it.
  bool shared = false;
  std::uint32_t health = 0;
  std::uint32_t error_code = 0;
  int temperature = 42;
  int power_deciwatts = 0;
  std::optional<int> utilization;  // It replaces the measured load.
};

struct Slice {
  int id = 0;
  int chip = 0;
  const Template* shape = nullptr;
};

struct HostSettings {
  bool dies_independent = false;
  bool virtual_machine = false;
  bool slices_for_vms = false;
  bool slice_recovery = true;
  bool share_recovery = false;
  bool kernels_overlap = false;
  bool stale_namespaces =
      false;  // The driver does not hear of a container's end, as on Linux 5.17 and later.
  int hccs_group_size = 8;
  std::string driver_version = "25.2.0";
};

// To the driver, a container is a mount namespace.
struct Container {
  std::uint64_t mount_namespace = 0;
  int first_pid = 0;
  std::string cgroup;
  std::function<bool()> first_process_lives;
  std::vector<int> devices;  // These are its claims, by logic id. Its first use of the driver fixes them.
  bool ended = false;
  bool stale = false;  // It has ended, but the driver still has its record and its claims.
  Account account;
};

struct Process {
  int pid = 0;
  bool root = false;
  bool exempt = false;  // A process on the host, or a privileged one, sees every chip and claims none.
  std::shared_ptr<Container> container;
  OpenedNodes nodes;
  std::vector<int> devices;             // The index is the logic id.
  std::map<int, std::uint64_t> memory;  // These are its bytes on each device that it has open.
  std::shared_ptr<TaskRing> ring;
  std::map<std::uint32_t, Stream> streams;
  EventTimes events;
  Signals signals;
};

class Machine {
 public:
  Machine(const Model& product, std::vector<Chip> fitted) : model(product), chips(std::move(fitted)) {}

  const Model& model;
  std::vector<Chip> chips;
  HostSettings settings;
  std::function<void(int id, bool exists)> on_slice_change = [](int, bool) {};

  [[nodiscard]] Chip* find_chip(std::int64_t id);
  [[nodiscard]] const Slice* find_slice(std::int64_t id) const;
  [[nodiscard]] const Chip& chip_of(int device) const;
  [[nodiscard]] bool exists(int device) const;
  void reboot();

  // These functions decide who may open what (access.cpp). They return HAL codes, except set_shared.
  [[nodiscard]] std::shared_ptr<Container> find_container(std::uint64_t mount_namespace);
  [[nodiscard]] int admit(const std::shared_ptr<Process>& process);
  void release(Process& process);
  // Ends the containers whose processes are gone. Claims are current only after this.
  void sweep();
  // This is what reading /proc/uda/namespace_node does.
  void drop_stale_records();
  [[nodiscard]] std::vector<const Container*> holders(int device) const;
  [[nodiscard]] int set_shared(int chip, bool shared);
  [[nodiscard]] const std::vector<std::shared_ptr<Container>>& containers() const { return containers_; }
  [[nodiscard]] const std::vector<std::shared_ptr<Process>>& processes() const { return processes_; }

  // These functions manage slices (slices.cpp) and return DCMI codes. `id` may be automatic, and is set on
  // success.
  [[nodiscard]] int create_slice(int chip, std::string_view template_name, std::uint32_t& id);
  [[nodiscard]] int destroy_slice(int chip, std::uint32_t id);
  void remove_slice(int id);
  [[nodiscard]] std::vector<Slice> slices_on(int chip) const;
  [[nodiscard]] Template unsliced(int chip) const;
  [[nodiscard]] const std::map<int, Slice>& slices() const { return slices_; }

  // These functions return bytes of memory.
  [[nodiscard]] std::uint64_t total_memory(int device) const;
  // This is the total that the HAL reports. It leaves out the reserve that programs can never have.
  [[nodiscard]] std::uint64_t usable_memory(int device) const;
  // This is what processes hold on a device, or on a chip's slices.
  [[nodiscard]] std::uint64_t allocated_memory(int device) const;
  [[nodiscard]] std::uint64_t free_memory(int device) const;

  // Compute. catch_up brings every timeline to the given time, with the tasks submitted meanwhile.
  void catch_up(std::int64_t now_ns);
  [[nodiscard]] Timeline& timeline(int device) { return timelines_.of(device); }

 private:
  [[nodiscard]] int claim(Container& container, const OpenedNodes& nodes);
  void inherit_stale_record(Container& container);
  [[nodiscard]] int may_claim(int device) const;
  [[nodiscard]] bool splits_a_card(const std::vector<int>& devices) const;
  [[nodiscard]] bool in_use(int device) const;

  std::map<int, Slice> slices_;
  std::vector<std::shared_ptr<Container>> containers_;
  std::vector<std::shared_ptr<Process>> processes_;
  Timelines timelines_;
};

[[nodiscard]] constexpr bool is_slice(std::int64_t device) { return device >= 100; }

}  // namespace vnpu::sim
