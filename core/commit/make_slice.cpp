#include "core/commit/make_slice.hpp"

#include "abi/dcmi.hpp"
#include "core/base/log.hpp"
#include "core/base/waiting.hpp"
#include "core/commit/lease_changes.hpp"
#include "core/commit/reclaim.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/retry.hpp"

namespace vnpu {
namespace {

constexpr std::chrono::seconds node_wait{5};

// The lease is on disk before the driver hears of its slice, and stays for as long as the slice may exist.
class SliceMaker {
 public:
  SliceMaker(const HostHandles& host, Lease lease, const std::string& template_name, const UniqueFd& lock)
      : host_(host),
        lease_(std::move(lease)),
        slice_{.id = lease_.devices.front().id, .template_name = template_name, .pending = next_call(host)} {
    lease_.slice = slice_;
    add_lease(host.store, lease_, lock);
  }

  std::optional<Lease> make(ChipFacts& facts) {
    try {
      host_.store.sync(lease_.id);
    } catch (const Error&) {
      withdraw();
      throw;
    }
    const std::optional<int> made = create(facts);
    if (!made) return std::nullopt;
    try {
      confirm(*made);
    } catch (const Error&) {
      release_as(host_, lease_);
      throw;
    }
    return lease_;
  }

 private:
  std::optional<int> create(ChipFacts& facts) {
    std::optional<int> made;
    std::optional<DriverError> refusal;
    std::chrono::milliseconds limit{};
    try {
      retry_until(limit, [&] {
        // The refusal of an earlier try says nothing about this one, which may get no answer.
        refusal.reset();
        refusal = try_create(made);
        if (!refusal) return true;
        // Another tool may have taken the id between our look and our call.
        facts.slices.reset();
        facts.slices = retry_call(host_.retry_for,
                                  [&] { return host_.driver.slices(chip_of(slice_.id), std::nullopt); });
        if (facts.slices->find(slice_.id) != nullptr) refusal.reset();
        if (!refusal || !refusal->may_pass()) return true;
        limit = retry_limit(*refusal, host_.retry_for);
        return false;
      });
    } catch (const Error&) {
      // Without a refusal, the chip may yet carry the call out. The lease then keeps the id and finds the
      // slice.
      if (refusal) {
        withdraw();
      } else {
        abandon(host_, lease_);
      }
      throw;
    }
    if (made) return made;
    withdraw();
    if (refusal) facts.failed_creates[slice_.template_name] = {refusal->code(), refusal->refusal()};
    return std::nullopt;
  }

  // Returns the driver's word that it made nothing, and throws if there is doubt.
  std::optional<DriverError> try_create(std::optional<int>& made) {
    try {
      made = host_.driver.create_slice(slice_.id, slice_.template_name);
      return std::nullopt;
    } catch (const DriverError& error) {
      if (error.leaves_doubt()) throw;
      return error;
    }
  }

  void withdraw() { end_lease(host_.store, lease_, host_.store.lock()); }

  void confirm(int made) {
    const int wanted = slice_.id;
    // The lease follows a slice with another id, so that it is destroyed like any other of ours.
    if (is_slice_id(made)) lease_.devices.front().id = slice_.id = made;
    const bool appeared =
        wait_until(node_wait, [&] { return node_identity(host_.dev_folder, slice_.id) != 0; });
    slice_.pending.reset();
    note_slice_node(host_.dev_folder, slice_);
    lease_.slice = slice_;
    log(LogLevel::info, lease_.container, fmt::format("made slice {} ({})", made, slice_.template_name));
    if (made != wanted) {
      throw DriverError(
          fmt::format("cannot make a {} slice on chip {}", slice_.template_name, chip_of(wanted)),
          "dcmi_create_vdevice with a chosen id", dcmi::kUnsupported);
    }
    if (!appeared) {
      throw DriverError(fmt::format("cannot attach slice {}", slice_.id),
                        fmt::format("/dev/{} did not appear", node_name(slice_.id)),
                        "check that the driver is in container mode with 'npu-smi info -t vnpu-mode'");
    }
    if (!host_.store.replace(lease_, [](const Lease&) { return true; })) {
      // The slice must have a record, whoever removed this one.
      add_lease(host_.store, lease_, host_.store.lock());
      host_.store.sync(lease_.id);
    }
  }

  const HostHandles& host_;
  Lease lease_;
  OwnedSlice slice_;
};

}  // namespace

std::optional<Lease> make_slice(const HostHandles& host, Lease lease, const std::string& template_name,
                                UniqueFd lock, ChipFacts& facts) {
  SliceMaker maker(host, std::move(lease), template_name, lock);
  lock = UniqueFd();
  return maker.make(facts);
}

}  // namespace vnpu
