#include "core/host/seen_chips.hpp"

#include <algorithm>
#include <set>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {

std::string driver_generation(const std::string& dev_folder) {
  const auto manager = stat_path(dev_folder + "/davinci_manager");
  return manager ? fmt::format("{} {} {}", current_boot_id(), manager->st_ino, manager->st_ctime)
                 : current_boot_id();
}

std::string seen_chips_file(const HostHandles& host) { return host.store.folder() + "/seen-chips"; }

std::vector<int> SeenChips::missing_from(const DeviceNodes& nodes) const {
  std::vector<int> missing;
  std::ranges::set_difference(chips, nodes.chips, std::back_inserter(missing));
  return missing;
}

bool SeenChips::was_waited_for(const HostHandles& host) const {
  return waited_in == driver_generation(host.dev_folder);
}

// Every NPU start reads this, so it is lines of text and not JSON.
SeenChips read_seen_chips(const HostHandles& host) {
  try {
    const std::string text = read_file(seen_chips_file(host), 4096).value_or("");
    const std::string list = value_of_key(text, "chips").value_or("");
    std::set<int> chips;
    for (const std::string_view word : split(list, ",")) {
      if (const auto id = parse_unsigned(word); id && *id < first_slice_id)
        chips.insert(static_cast<int>(*id));
    }
    return {{chips.begin(), chips.end()}, value_of_key(text, "waited_in").value_or("")};
  } catch (const Error&) {
    return {};
  }
}

void note_seen_chips(const HostHandles& host, const DeviceNodes& nodes, bool waited_in_vain) noexcept {
  try {
    const SeenChips before = read_seen_chips(host);
    std::vector<int> chips;
    std::ranges::set_union(before.chips, nodes.chips, std::back_inserter(chips));
    if (chips == before.chips && !waited_in_vain) return;
    make_directories(host.store.folder(), 0700);
    replace_file(seen_chips_file(host),
                 fmt::format("format=1\nchips={}\nwaited_in={}\n", join(chips, ","),
                             waited_in_vain ? driver_generation(host.dev_folder) : before.waited_in),
                 0600);
  } catch (...) {
    return;
  }
}

}  // namespace vnpu
