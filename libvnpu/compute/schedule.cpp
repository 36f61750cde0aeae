#include "libvnpu/compute/schedule.hpp"

namespace vnpu::limiter {
namespace {

constexpr std::uint64_t schedule_magic = 0x3175'7063'7570'6e76;  // "vnpucpu1"

struct ScheduleContents {
  SharedWord format;
  DeviceDirectory devices;
  std::array<Timeline, max_devices> timelines;
};

void initialise_schedule(void* memory) {
  auto& contents = *static_cast<ScheduleContents*>(memory);
  contents.devices.initialise();
  contents.format = schedule_magic;
}

bool schedule_is_sound(const void* memory, bool /*in_use*/) {
  const auto& contents = *static_cast<const ScheduleContents*>(memory);
  return contents.format == schedule_magic && contents.devices.is_sound();
}

constexpr SharedFormat schedule_format{.size = sizeof(ScheduleContents),
                                       .kind = 2,
                                       .initialise = initialise_schedule,
                                       .is_sound = schedule_is_sound};

}  // namespace

Fault Schedule::open_budget(std::uint32_t physical_id, Budget& budget) {
  if (!limits_) limits_ = Limits::read(paths_.limits);
  if (!limits_) return Fault::limits_unreadable;
  const std::uint32_t percent = limits_->of(physical_id).compute_percent;
  if (percent == 0 || percent == 100) return Fault::none;

  if (file_.contents() == nullptr) {
    if (const Fault fault = file_.attach(paths_, schedule_format); fault != Fault::none) return fault;
  }
  auto& contents = *static_cast<ScheduleContents*>(file_.contents());
  std::size_t account = 0;
  const Fault fault = fault_of(contents.devices.find_or_add(physical_id, account));
  if (fault == Fault::none) budget = Budget(contents.timelines[account], percent);
  return fault;
}

std::optional<Budget> Schedule::budget_of(std::uint32_t physical_id) {
  const Locked locked(mutex_);
  Budget budget;
  const Fault fault = open_budget(physical_id, budget);
  if (fault == Fault::none) return budget;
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
