#include "core/grant/slice_grant.hpp"

#include <algorithm>

#include "abi/dcmi.hpp"
#include "core/base/log.hpp"
#include "core/base/waiting.hpp"
#include "core/driver/ids.hpp"
#include "core/grant/booking.hpp"
#include "core/grant/placement.hpp"
#include "core/grant/presence.hpp"
#include "core/grant/slice_choice.hpp"

namespace vnpu {
namespace {

constexpr std::chrono::seconds node_wait{5};
constexpr int tries_for_an_id = 3;

// The lowest id that no slice and no lease has. Ids that an unanswered call may yet touch come last.
std::optional<int> free_slice_id(const ChipUse& use, int id_count, const ChipSlices& existing,
                                 const Tenancy& tenancy) {
  std::optional<int> last_resort;
  for (int id = first_slice_id_of(use.chip); id < first_slice_id_of(use.chip) + id_count && is_slice_id(id);
       ++id) {
    if (existing.find(id) != nullptr || std::ranges::count(use.slices, id) != 0) continue;
    const auto ended = std::ranges::find_if(tenancy.ended_slices,
                                            [&](const Lease& lease) { return lease.find(id) != nullptr; });
    if (ended == tenancy.ended_slices.end()) return id;
    const bool call_running =
        ended->slice && ended->slice->pending && !has_ended(ended->slice->pending->worker);
    if (!last_resort && !call_running) last_resort = id;
  }
  return last_resort;
}

// Makes one slice on one chip, holding that chip's lock throughout.
class SliceMaker {
 public:
  SliceMaker(Host& host, const Request& request, const Lease& draft, int chip)
      : host_(host), draft_(draft), chip_(chip) {
    choices_ = host.decide([&] {
      const Chip facts = facts_of(host, chip);
      const ChipModel* model = host.chip_table().find(facts);
      id_count_ = model == nullptr ? slice_ids_per_chip : model->slice_ids;
      return choose_templates(request, facts, model);
    });
  }

  Grant make() {
    // The first call initialises the driver, which can take seconds that others need not spend waiting.
    (void)host_.driver().slices(chip_);
    const UniqueFd lock = take_chip(host_, chip_);
    existing_ = host_.driver().slices(chip_);
    const auto larger =
        std::ranges::find_if(choices_, [&](const SliceChoice& choice) { return is_larger(choice); });
    std::stable_partition(choices_.begin(), larger,
                          [&](const SliceChoice& choice) { return choice.shape.fits(existing_); });
    // A chip that the user named is offered to the driver even if it looks full: our table may be wrong.
    if (!choices_.front().shape.fits(existing_) && (draft_.automatic || host_.is_read_only())) {
      throw no_room("it has no room", Booking(host_).use(chip_));
    }
    if (host_.is_read_only()) return record_intent(choices_.front());
    std::optional<DriverError> refusal;
    for (const SliceChoice& choice : choices_) {
      // Only where the driver does not know the smaller template, as some do not know vir03_1c_8g.
      if (refusal && is_larger(choice) && refusal->code() != dcmi::kInvalidParameter) break;
      try {
        return make_with(choice);
      } catch (const DriverError& error) {
        if (error.leaves_doubt() || error.code() == dcmi::kNotPermitted || error.code() == dcmi::kUnsupported)
          throw;
        refusal = error;
      }
    }
    throw_refusal(refusal.value());
  }

 private:
  [[nodiscard]] bool is_larger(const SliceChoice& choice) const {
    return choice.shape.memory_bytes > choices_.front().shape.memory_bytes;
  }

  [[nodiscard]] Error no_room(std::string_view cause, const ChipUse& use) const {
    return {fmt::format("cannot make a {} slice on chip {}", choices_.front().shape.name, chip_),
            fmt::format("{} beside {}", cause, name_slices(use)),
            "use a smaller template, another chip or auto"};
  }

  // The driver has no code for "full", and media units or core groups can run out unseen.
  [[noreturn]] void throw_refusal(const DriverError& refusal) const {
    if (existing_.slices.empty()) throw DriverError(refusal);
    const std::string code = describe_dcmi_code(refusal.code());
    throw no_room(choices_.front().shape.fits(existing_)
                      ? fmt::format("the driver answered {}, perhaps for lack of room", code)
                      : "it has no room",
                  Booking(host_).use(chip_));
  }

  // The lease is on disk, with the id that we will ask for, before the driver hears of it.
  Grant record_intent(const SliceChoice& choice) {
    Lease lease = draft_;
    const auto call = host_.is_read_only() ? std::nullopt : std::optional(next_call(host_));
    const Booking booking(host_);
    const ChipUse use = booking.use(chip_);
    admit_new_slice(use);
    const auto id = free_slice_id(use, id_count_, existing_, booking.tenancy());
    if (!id) throw no_room("it has no free slice id", use);
    lease.devices = {{.id = *id, .memory_limit = choice.memory_limit}};
    lease.slice = {.id = *id, .template_name = choice.shape.name, .pending = call};
    return booking.record(std::move(lease));
  }

  Grant make_with(const SliceChoice& choice) {
    for (int tries = 1;; ++tries) {
      Grant granted = record_intent(choice);
      const int id = granted.lease.devices.front().id;
      try {
        host_.driver().create_slice(id, choice.shape.name);
      } catch (const DriverError& error) {
        if (error.leaves_doubt()) throw;
        withdraw(granted.lease);
        // Someone else may have taken the id between our look and our call.
        existing_ = host_.driver().slices(chip_);
        if (existing_.find(id) == nullptr || tries == tries_for_an_id) throw;
        continue;
      }
      confirm(granted.lease);
      return granted;
    }
  }

  // The driver has said that it made nothing. A slice with this id is someone else's.
  void withdraw(const Lease& lease) {
    const UniqueFd lock = host_.store().lock();
    host_.store().remove(lease.id);
  }

  void confirm(Lease& lease) {
    OwnedSlice& slice = lease.slice.value();
    const bool appeared =
        wait_until(node_wait, [&] { return node_identity(host_.dev_folder(), slice.id) != 0; });
    slice.pending.reset();
    note_slice_node(host_, slice);
    log(LogLevel::info, lease.container, fmt::format("made slice {} ({})", slice.id, slice.template_name));
    try {
      if (!appeared) {
        throw DriverError(fmt::format("cannot attach slice {}", slice.id),
                          fmt::format("/dev/{} did not appear", node_name(slice.id)),
                          "check that the driver is in container mode with 'npu-smi info -t vnpu-mode'");
      }
      const UniqueFd lock = host_.store().lock();
      host_.store().write(lease);
    } catch (const Error&) {
      reclaim_lease(host_, lease, {});
      throw;
    }
  }

  Host& host_;
  const Lease& draft_;
  int chip_;
  int id_count_ = slice_ids_per_chip;
  std::vector<SliceChoice> choices_;
  ChipSlices existing_;
};

// Only an order to try them in: each is looked at again under its own lock.
std::vector<Candidate> chips_to_slice(Host& host) {
  const std::vector<Chip> chips = usable_chips(host);
  std::vector<Candidate> candidates;
  const Booking booking(host);
  for (const Chip& chip : chips) {
    const ChipUse use = booking.use(chip.id);
    const ChipState state = host.fresh_inventory().state_of(chip.id);
    // A chip in share mode is meant for memory limits, and a slice would put it out of their reach.
    candidates.push_back({chip.id, static_cast<double>(use.slices.size()),
                          reluctance_to_take(use, state) + (state.shared ? 1 : 0)});
  }
  rank_candidates(candidates, host.config().placement);
  return candidates;
}

}  // namespace

Grant grant_new_slice(Host& host, const Request& request, const Lease& draft, const std::vector<int>& ids) {
  if (!ids.empty()) return SliceMaker(host, request, draft, ids.front()).make();
  std::optional<Error> first_refusal;
  for (const Candidate& candidate : chips_to_slice(host)) {
    try {
      return SliceMaker(host, request, draft, candidate.chip).make();
    } catch (const Error& error) {
      // A lease that is still there has a slice to account for, and must not be written over.
      if (host.store().find(draft.id)) throw;
      if (!first_refusal) first_refusal = error;
    }
  }
  throw Error("no chip can take the slice", first_refusal.value().what_and_cause(),
              first_refusal.value().fix());
}

}  // namespace vnpu
