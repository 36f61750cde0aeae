#include "libvnpu/compute/schedule.hpp"

#include "abi/container_layout.hpp"

namespace vnpu::limiter {
namespace {

constexpr std::uint64_t schedule_magic = 0x3275'7063'7570'6e76;  // The bytes spell "vnpucpu2".

struct ScheduleContents {
  SharedWord format;
  DeviceDirectory devices;
  Resumptions resumptions;
  std::array<Timeline, max_devices> timelines;
};
static_assert(sizeof(ScheduleContents) <= container_layout::blank_file_bytes);

void initialise_schedule(void* memory) {
  auto& contents = *static_cast<ScheduleContents*>(memory);
  contents.devices.initialise();
  fill_if_blank(contents.format, schedule_magic);
}

bool schedule_is_sound(const void* memory, bool /*in_use*/) {
  const auto& contents = *static_cast<const ScheduleContents*>(memory);
  return contents.format == schedule_magic && contents.devices.is_sound();
}

constexpr SharedFormat schedule_format{.size = sizeof(ScheduleContents),
                                       .kind = 2,
                                       .initialise = initialise_schedule,
                                       .is_sound = schedule_is_sound};

constexpr SharedPaths schedule_paths{.limits = container_layout::limits_file,
                                     .folder = container_layout::ledger_folder,
                                     .file = container_layout::schedule_file};

}  // namespace

Fault Schedule::know_chip(std::uint32_t physical_id, KnownChip*& chip) {
  for (chip = chips_.data(); chip != chips_.data() + chip_count_; ++chip) {
    if (chip->physical_id == physical_id) return Fault::none;
  }
  if (chip_count_ == chips_.size()) return Fault::too_many_devices;
  if (chip_count_ == 0) calibrate_clock();
  if (const Fault fault = limits_.find(physical_id, chip->limit); fault != Fault::none) return fault;
  // In a slice of some chips, the driver reports the id of the chip. The limit has the id of the grant.
  if (const Fault fault = chip->files.open(chip->limit.current().device); fault != Fault::none) return fault;
  chip->physical_id = physical_id;
  ++chip_count_;
  return Fault::none;
}

Fault Schedule::open_access(std::uint32_t physical_id, ChipAccess& access) {
  KnownChip* chip = nullptr;
  if (const Fault fault = know_chip(physical_id, chip); fault != Fault::none) return fault;
  const std::uint32_t percent = chip->limit.current().compute_percent;
  if (!Budget::is_cap(percent) && !chip->files.is_open()) return Fault::none;

  if (file_.contents() == nullptr) {
    if (const Fault fault = file_.attach(schedule_paths, schedule_format); fault != Fault::none) return fault;
  }
  auto& contents = *static_cast<ScheduleContents*>(file_.contents());
  std::size_t account = 0;
  if (const Fault fault = fault_of(contents.devices.find_or_add(physical_id, account)); fault != Fault::none)
    return fault;
  access = {.budget = Budget(contents.timelines[account], percent),
            .resumptions = &contents.resumptions,
            .account = static_cast<std::uint32_t>(account),
            .files = chip->files.is_open() ? &chip->files : nullptr,
            .has_peers = has_peers_,
            .graphs_may_wait = has_peers_ || updates_graphs_};
  return Fault::none;
}

std::optional<ChipAccess> Schedule::find_chip(std::uint32_t physical_id) {
  const Locked locked(mutex_);
  ChipAccess access;
  const Fault fault = open_access(physical_id, access);
  if (fault == Fault::none) return access;
  if (!fault_reported_) {
    print_notice(
        "vnpu-runtime: launches are refused, since the container's compute cap cannot be applied: %s",
        describe(fault));
  }
  fault_reported_ = true;
  return std::nullopt;
}

void Schedule::after_fork_in_child() {
  file_.forget();
  fault_reported_ = false;
  mutex_.renew();
}

}  // namespace vnpu::limiter
