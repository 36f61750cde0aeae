#include "core/decide/slice_offer.hpp"

#include <algorithm>
#include <set>

#include "abi/dcmi.hpp"
#include "core/base/text.hpp"
#include "core/decide/admission.hpp"
#include "core/decide/leftovers.hpp"
#include "core/decide/pool_rules.hpp"
#include "core/decide/slice_choice.hpp"
#include "core/driver/driver_error.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

using Leftovers = std::vector<const Leftover*>;

// Starts make slices side by side, with no lock on the chip. So the room on a chip is what the driver listed,
// less what leases have reserved since, and plus what is about to be freed.
class SliceRoom {
 public:
  SliceRoom(const Snapshot& snapshot, const ChipUse& use, const ChipSlices& listed, const ChipModel* model,
            const Leftovers& freed)
      : free_(listed), model_(model), taken_ids_(use.slices.begin(), use.slices.end()) {
    for (const Slice& slice : listed.slices) taken_ids_.insert(slice.id);
    for (const Lease* lease : use.slice_holders) {
      if (lease->slice && (lease->slice->pending || snapshot.nodes.has_device(lease->slice->id)))
        reserve(*lease->slice);
    }
    for (const Leftover* leftover : use.leftovers) {
      if (std::ranges::count(freed, leftover) == 0) {
        taken_ids_.insert(leftover->slice.id);
        // A late destroy takes no cores, so of the unanswered calls only a create counts.
        const bool may_appear = leftover->call_may_land && leftover->slice.node_boot_id.empty();
        if (may_appear || snapshot.nodes.has_device(leftover->slice.id)) reserve(leftover->slice);
      } else if (plan_reclaim(*leftover, listed, snapshot.tenancy.live).is_ours) {
        taken_ids_.erase(leftover->slice.id);
        add_cores(leftover->slice, 1);
      }
    }
  }

  [[nodiscard]] bool fits(const SliceTemplate& shape) const { return shape.fits(free_); }

  [[nodiscard]] std::optional<int> lowest_free_id(int chip) const {
    const int end = first_slice_id_of(chip) + (model_ == nullptr ? slice_ids_per_chip : model_->slice_ids);
    for (int id = first_slice_id_of(chip); id < end && is_slice_id(id); ++id) {
      if (!taken_ids_.contains(id)) return id;
    }
    return std::nullopt;
  }

 private:
  void reserve(const OwnedSlice& slice) {
    if (free_.find(slice.id) == nullptr) add_cores(slice, -1);
  }

  void add_cores(const OwnedSlice& slice, int sign) {
    const SliceTemplate* shape = model_ == nullptr ? nullptr : model_->find(slice.template_name);
    if (shape == nullptr) return;
    free_.free_aicore += sign * shape->aicore;
    free_.free_aicpu += sign * shape->aicpu;
  }

  ChipSlices free_;
  const ChipModel* model_;
  std::set<int> taken_ids_;
};

// The choices of the smallest size that the driver has not called unknown. Some drivers do not know
// vir03_1c_8g, and only then is a larger size taken.
std::vector<SliceChoice> smallest_known_size(std::vector<SliceChoice> choices, const ChipFacts& facts) {
  const auto is_unknown = [&](const SliceChoice& choice) {
    const auto failed = facts.failed_creates.find(choice.shape.name);
    return failed != facts.failed_creates.end() && failed->second.code == dcmi::kInvalidParameter;
  };
  const auto known = std::ranges::find_if_not(choices, is_unknown);
  const std::uint64_t size = (known == choices.end() ? choices.front() : *known).shape.memory_bytes;
  std::erase_if(choices, [&](const SliceChoice& choice) { return choice.shape.memory_bytes != size; });
  return choices;
}

// The sets of leftovers to try freeing, from the least waiting to the most.
std::vector<Leftovers> ways_to_make_room(const DecisionInputs& in, const ChipUse& use,
                                         const ChipSlices& listed) {
  if (in.effort == Effort::none) return {{}};
  Leftovers all = use.leftovers;
  std::erase_if(all, [&](const Leftover* one) { return why_stuck(*one, listed, in.snapshot).has_value(); });
  if (in.is_automatic()) return {{}, all};
  // A container that restarts on its chip gets its slice's id back.
  Leftovers quick = all;
  std::erase_if(quick, [](const Leftover* one) { return is_troubled(*one) || one->call_is_running; });
  return {quick, all};
}

// The driver has no code for "full", and media units or core groups can run out unseen.
Refusal no_slice(const ChipUse& use, const ChipFacts& facts, const std::vector<SliceChoice>& choices,
                 bool has_id) {
  std::string cause = has_id ? "it has no room" : "it has no free slice id";
  for (const SliceChoice& choice : choices) {
    const auto failed = facts.failed_creates.find(choice.shape.name);
    if (failed == facts.failed_creates.end()) continue;
    const int code = failed->second.code;
    if (use.slices.empty() || code == dcmi::kNotPermitted || code == dcmi::kUnsupported)
      return failed->second.refusal;
    cause = fmt::format("the driver answered {}, perhaps for lack of room", describe_dcmi_code(code));
  }
  return {RefusalKind::no_room,
          fmt::format("cannot make a {} slice on chip {}", choices.front().shape.name, use.chip),
          fmt::format("{} beside {}", cause, name_slices(use)),
          "use a smaller template, another chip or auto"};
}

Verdict place_slice(const DecisionInputs& in, const ChipUse& use, const ChipModel* model,
                    const std::vector<SliceChoice>& choices, const ChipSlices& listed) {
  const ChipFacts& facts = in.facts_of(use.chip);
  bool has_id = false;
  for (const Leftovers& freed : ways_to_make_room(in, use, listed)) {
    const SliceRoom room(in.snapshot, use, listed, model, freed);
    const std::optional<int> id = room.lowest_free_id(use.chip);
    has_id = id.has_value();
    const auto choice = std::ranges::find_if(choices, [&](const SliceChoice& one) {
      return room.fits(one.shape) && !facts.failed_creates.contains(one.shape.name);
    });
    if (!id || choice == choices.end()) continue;
    Decision offer{.devices = {device_in_pool(in, *id)}, .new_template = choice->shape.name};
    offer.devices.front().memory_limit = choice->memory_limit;
    for (const Leftover* leftover : freed) offer.leftovers_to_free.push_back(leftover->lease.id);
    return offer;
  }
  return no_slice(use, facts, choices, has_id);
}

Refusal unknown_pool_template(const Pool& pool, const Chip& chip, const ChipModel& model) {
  return {RefusalKind::host_fault, "cannot use the pool " + quote(pool.name),
          fmt::format("it names the template {}, and a {} has {}", pool.slice_template.value_or(""),
                      chip.name, list_templates(model)),
          fmt::format(R"(correct "pools.{}.template" in {})", pool.name, config_file)};
}

Refusal slice_is_gone(int id, std::string cause) {
  return {RefusalKind::bad_request, fmt::format("cannot attach slice {}", id), std::move(cause),
          "see the slices with 'vnpuctl list'"};
}

// A real slice is a little smaller than it is sold as, and a limit of the nominal size must pass.
std::uint64_t nominal_size(const Slice& slice, const Chip& chip, const ChipTable& table) {
  const ChipModel* model = table.find(chip);
  const SliceTemplate* shape = model == nullptr ? nullptr : model->find(slice.template_name);
  return shape == nullptr ? slice.memory_bytes : size_on_chip(*shape, chip, *model);
}

}  // namespace

Verdict offer_new_slice(const DecisionInputs& in, int chip) {
  const Request& request = in.request;
  const Pool* pool = in.snapshot.config.pool_of(chip);
  const std::optional<std::string> only = pool == nullptr ? std::nullopt : pool->slice_template;
  if (request.slice_template != "auto") {
    if (auto refusal = check_pool_template(in, chip, request.slice_template)) return *refusal;
  }
  if (auto missing = require_description(in, chip)) return *missing;
  const ChipFacts& facts = in.facts_of(chip);
  const Chip described = facts.chip.value_or(Chip());
  const ChipModel* model = in.table().find(described);
  auto chosen = choose_templates(request, described, model);
  if (auto* refusal = std::get_if<Refusal>(&chosen)) return in.refuse_on_fact(chip, std::move(*refusal));
  auto& choices = std::get<std::vector<SliceChoice>>(chosen);
  const std::string smallest = choices.front().shape.name;
  std::erase_if(choices, [&](const SliceChoice& choice) { return only && choice.shape.name != *only; });
  if (pool != nullptr && only && model != nullptr && model->find(*only) == nullptr)
    return in.refuse_on_fact(chip, unknown_pool_template(*pool, described, *model));
  if (choices.empty()) {
    Refusal too_small = check_pool_template(in, chip, smallest).value_or(Refusal());
    too_small.fix = fmt::format("lower {} to what such a slice holds, or use another pool", memory_variable);
    return too_small;
  }

  const ChipUse use = use_of(chip, in.snapshot);
  if (!use.tenants.empty()) {
    return Refusal{RefusalKind::no_room, fmt::format("cannot make a slice on chip {}", chip),
                   fmt::format("{} the chip itself", holders_hold(use.tenants)), "use another chip or auto"};
  }
  if (!facts.slices) return in.ask(Question::slices, chip);
  return place_slice(in, use, model, smallest_known_size(std::move(choices), facts), *facts.slices);
}

Verdict offer_existing_slice(const DecisionInputs& in, int id) {
  const int chip = chip_of(id);
  const ChipUse use = use_of(chip, in.snapshot, in.requester.running_lease);
  if (const Lease* holder = use.holder_of_slice(id)) {
    return Refusal{RefusalKind::no_room, fmt::format("cannot attach slice {}", id),
                   fmt::format("{} holds it", holder->holder_name()),
                   "a slice serves one container, so use another"};
  }
  Decision offer{.devices = {device_in_pool(in, id)}};
  const auto leftover =
      std::ranges::find(use.leftovers, id, [](const Leftover* one) { return one->slice.id; });
  const Pool* pool = in.snapshot.config.pool_of(chip);
  if (leftover == use.leftovers.end() && in.request.memory.empty() &&
      (pool == nullptr || !pool->slice_template))
    return offer;

  const ChipFacts& facts = in.facts_of(chip);
  if (!facts.slices) return in.ask(Question::slices, chip);
  const Slice* slice = facts.slices->find(id);
  if (slice == nullptr) return slice_is_gone(id, "it no longer exists");
  if (leftover != use.leftovers.end()) {
    // The id may since have gone to another tool's slice, and then only the lease is in the way.
    if (plan_reclaim(**leftover, *facts.slices, in.snapshot.tenancy.live).is_ours ||
        why_stuck(**leftover, *facts.slices, in.snapshot)) {
      return slice_is_gone(
          id, fmt::format("it was made for {}, and ends with it", (*leftover)->lease.holder_name()));
    }
    offer.leftovers_to_free.push_back((*leftover)->lease.id);
  }
  if (auto refusal = check_pool_template(in, chip, slice->template_name)) return *refusal;
  if (in.request.memory.empty()) return offer;
  if (auto missing = require_description(in, chip)) return *missing;
  const std::uint64_t size = nominal_size(*slice, facts.chip.value_or(Chip()), in.table());
  if (auto refusal = check_limit_in_slice(in.request, slice->template_name, size)) return *refusal;
  offer.devices.front().memory_limit = in.request.memory_on(size);
  return offer;
}

}  // namespace vnpu
