#include "core/grant/admission.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/request/request.hpp"

namespace vnpu {
namespace {

std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t most_named = 4;
  if (names.size() <= most_named) return join(names);
  const std::size_t more = names.size() - most_named;
  names.resize(most_named);
  return fmt::format("{} and {} more", join(names), more);
}

const Lease* holder_of_slice(int id, const ChipUse& use) {
  const auto holder =
      std::ranges::find_if(use.slice_holders, [&](const Lease* lease) { return lease->find(id) != nullptr; });
  return holder == use.slice_holders.end() ? nullptr : *holder;
}

std::uint64_t times(std::uint64_t bytes, double factor) {
  return static_cast<std::uint64_t>(static_cast<double>(bytes) * factor);
}

void admit_memory(const ChipClaim& claim, const ChipUse& use, const Config& config) {
  const std::uint64_t limit = claim.device.memory_limit;
  const std::string what = fmt::format("cannot give {} of chip {}", format_bytes(limit), use.chip);
  const auto at_most = [](std::uint64_t bytes) {
    return fmt::format("set {} to {} or less", memory_variable, format_bytes(bytes));
  };
  if (limit > claim.chip_memory) {
    throw Error(what, fmt::format("the chip has {}", format_bytes(claim.chip_memory)),
                at_most(claim.chip_memory));
  }
  if (const std::uint64_t most = times(claim.chip_memory, config.max_memory_share); limit > most) {
    throw Error(what, fmt::format(R"("max_memory_share" allows one container {})", format_bytes(most)),
                at_most(most));
  }
  const std::uint64_t capacity = times(claim.chip_memory, config.overcommit);
  if (!claim.memory_by_scheduler && use.memory_limits + limit > capacity) {
    const std::uint64_t left = capacity - std::min(capacity, use.memory_limits);
    throw Error(
        what,
        fmt::format("{} of its {} is left beside {}", format_bytes(left), format_bytes(capacity),
                    use.tenants.empty() ? R"(what "overcommit" holds back)" : name_holders(use.tenants)),
        "ask for less, or use another chip or auto");
  }
}

void admit_compute(const ChipClaim& claim, const ChipUse& use) {
  if (claim.compute_by_scheduler || use.compute_caps + claim.device.compute_percent <= 100) return;
  throw Error(
      fmt::format("cannot give {}% of chip {}'s time", claim.device.compute_percent, use.chip),
      fmt::format("{}% is left beside {}", std::max(0, 100 - use.compute_caps), name_holders(use.tenants)),
      "ask for less, or use another chip or auto");
}

}  // namespace

ChipUse use_of(int chip, const std::vector<Lease>& live, const DeviceNodes& nodes) {
  ChipUse use{.chip = chip, .slices = nodes.slices_of(chip)};
  for (const Lease& lease : live) {
    for (const GrantedDevice& device : lease.devices) {
      if (chip_of(device.id) != chip) continue;
      if (is_slice_id(device.id)) {
        use.slice_holders.push_back(&lease);
        if (std::ranges::count(use.slices, device.id) == 0) use.slices.push_back(device.id);
      } else if (lease.only_sees_chips()) {
        use.seen_by_privileged = true;
      } else {
        use.tenants.push_back(&lease);
        use.held_whole |= !device.is_limited();
        use.memory_limits += device.memory_limit;
        use.compute_caps += device.compute_percent;
      }
    }
  }
  std::ranges::sort(use.slices);
  return use;
}

std::string name_holders(const std::vector<const Lease*>& leases) {
  std::vector<std::string> names(leases.size());
  std::ranges::transform(leases, names.begin(), &Lease::holder_name);
  return first_few(std::move(names));
}

std::string name_slices(const ChipUse& use) {
  std::vector<std::string> names;
  for (const int id : use.slices) {
    const Lease* holder = holder_of_slice(id, use);
    names.push_back(
        fmt::format("slice {} ({})", id, holder != nullptr ? holder->holder_name() : "no container of ours"));
  }
  return first_few(std::move(names));
}

void admit_to_chip(const ChipClaim& claim, const ChipUse& use, const Config& config) {
  if (!use.slices.empty() && (!claim.privileged || claim.device.is_limited())) {
    throw Error(fmt::format("cannot attach chip {}", use.chip), "it is divided into " + name_slices(use),
                fmt::format("use another chip, or ask for a slice of this one with {}", template_variable));
  }
  if (claim.device.memory_limit != 0) admit_memory(claim, use, config);
  if (claim.device.compute_percent != 0) admit_compute(claim, use);
  // Privileged containers claim nothing from the driver, so they neither need share mode nor force it on
  // others.
  const bool claimed =
      std::ranges::any_of(use.tenants, [](const Lease* lease) { return !lease->privileged; });
  if (claim.device.is_limited() && claimed && !claim.shared && !claim.privileged) {
    throw Error(fmt::format("cannot share chip {}", use.chip),
                fmt::format("{} holds it, and it is not in share mode", name_holders(use.tenants)),
                fmt::format("use another chip, or stop the holder and run 'vnpuctl share on {}' (npu-smi set "
                            "-t device-share)",
                            use.chip));
  }
}

void admit_new_slice(const ChipUse& use) {
  if (use.tenants.empty()) return;
  throw Error(fmt::format("cannot make a slice on chip {}", use.chip),
              fmt::format("{} holds the chip itself", name_holders(use.tenants)), "use another chip or auto");
}

void admit_to_slice(int id, const ChipUse& use) {
  if (const Lease* holder = holder_of_slice(id, use)) {
    throw Error(fmt::format("cannot attach slice {}", id), fmt::format("{} holds it", holder->holder_name()),
                "a slice serves one container, so use another");
  }
}

}  // namespace vnpu
