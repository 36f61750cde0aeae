#include "device-plugin/model/room.hpp"

#include <algorithm>

#include "core/decide/chip_use.hpp"
#include "core/driver/ids.hpp"
#include "device-plugin/model/occupancy.hpp"

namespace vnpu::plugin {
namespace {

// The driver's list of a chip's slices is some seconds old. Slices of the pool's template come and go in that
// time, so they are taken out of the list, and counted by their leases and device nodes.
void take_out_template(const SliceTemplate& shape, ChipSlices& listed) {
  std::erase_if(listed.slices, [&](const Slice& slice) {
    if (slice.template_name != shape.name) return false;
    listed.free_aicore += shape.aicore;
    listed.free_aicpu += shape.aicpu;
    return true;
  });
}

const ChipModel* model_of(int chip, const DriverFacts& facts) {
  const std::optional<Chip>& described = facts.of(chip).chip;
  return described ? facts.table.find(*described) : nullptr;
}

const SliceTemplate* shape_on(int chip, const std::string& name, const DriverFacts& facts) {
  const ChipModel* model = model_of(chip, facts);
  return model == nullptr ? nullptr : model->find(name);
}

Request request_for(std::size_t amount, const Resource& resource) {
  Request request{.devices = {.kind = DeviceSelection::automatic, .count = 1},
                  .slice_template = resource.slice_template};
  if (resource.mode == PoolMode::exclusive) request.devices.count = static_cast<int>(amount);
  if (resource.mode == PoolMode::shared) request.memory = {{.bytes = amount * gibibyte}};
  return request;
}

}  // namespace

Room::Room(Resource resource, Snapshot occupied)
    : resource_(std::move(resource)), host_(std::move(occupied)) {
  DriverFacts& known = host_.facts ? *host_.facts : host_.facts.emplace();
  for (const int chip : resource_.chips) {
    const SliceTemplate* shape = shape_on(chip, resource_.slice_template, known);
    if (std::optional<ChipSlices>& listed = known.chips[chip].slices; shape != nullptr && listed)
      take_out_template(*shape, *listed);
  }
}

const DriverFacts& Room::facts() const {
  static const DriverFacts none;
  return host_.facts ? *host_.facts : none;
}

Placing Room::ask(Request request, std::vector<int> among) {
  request.pool = resource_.pool;
  host_.config.allowed_devices = std::move(among);
  const Verdict verdict = decide(request, {}, host_);
  if (const auto* refusal = std::get_if<Refusal>(&verdict)) return *refusal;
  const auto* decision = std::get_if<Decision>(&verdict);
  if (decision == nullptr)
    return Refusal{RefusalKind::host_fault, "cannot choose a chip", "the driver has not answered yet",
                   "wait for it"};
  std::set<int> chips;
  for (const GrantedDevice& device : decision->devices) chips.insert(chip_of(device.id));
  return chips;
}

Placing Room::place(std::size_t amount, std::vector<int> among) {
  return ask(request_for(amount, resource_), std::move(among));
}

Placing Room::place_least_on(int chip) {
  const std::optional<Chip>& described = facts().of(chip).chip;
  std::vector<int> together = resource_.chips;
  std::erase_if(together, [&](int other) {
    const std::optional<Chip>& die = facts().of(other).chip;
    const bool is_other_die = described && described->needs_other_die && die && die->card == described->card;
    return other != chip && (!is_other_die || resource_.mode == PoolMode::sliced);
  });
  Placing placing = place(1, together);
  if (!std::holds_alternative<Refusal>(placing)) return placing;
  // A request that names the chip is refused in plainer words, but it overlooks health and other holders.
  Request named = request_for(1, resource_);
  named.devices = {.kind = DeviceSelection::listed, .ids = together};
  const Placing by_name = ask(std::move(named), std::move(together));
  return std::holds_alternative<Refusal>(by_name) ? by_name : placing;
}

Placing Room::place_whole(const std::set<int>& chips) {
  return ask({.devices = {.kind = DeviceSelection::listed, .ids = {chips.begin(), chips.end()}}},
             resource_.chips);
}

int Room::gib_when_empty(int chip) const { return static_cast<int>(bookable_memory(chip, host_) / gibibyte); }

int Room::largest_share_gib() {
  int fits = 0;
  int too_much = 1;
  for (const int chip : resource_.chips) too_much = std::max(too_much, gib_when_empty(chip) + 1);
  while (too_much - fits > 1) {
    const int middle = (fits + too_much) / 2;
    if (std::holds_alternative<Refusal>(place(middle, resource_.chips))) {
      too_much = middle;
    } else {
      fits = middle;
    }
  }
  return fits;
}

SliceCount Room::count_slices(int chip) const {
  const ChipModel* model = model_of(chip, facts());
  const SliceTemplate* shape = shape_on(chip, resource_.slice_template, facts());
  const std::optional<ChipSlices>& listed = facts().of(chip).slices;
  if (model == nullptr || shape == nullptr || !listed) return {};
  ChipSlices left = *listed;
  SliceCount count;
  while (shape->fits(left) && count.when_empty + std::ssize(listed->slices) < model->slice_ids) {
    left.free_aicore -= shape->aicore;
    left.free_aicpu -= shape->aicpu;
    ++count.when_empty;
  }
  const auto taken =
      std::ranges::count_if(use_of(chip, host_).slices, [&](int id) { return listed->find(id) == nullptr; });
  count.free = std::max(0, count.when_empty - static_cast<int>(taken));
  return count;
}

int Room::numa_node_of(int chip) const { return facts().of(chip).chip.value_or(Chip()).numa_node; }

}  // namespace vnpu::plugin
