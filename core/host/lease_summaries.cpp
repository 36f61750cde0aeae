#include "core/host/lease_summaries.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

std::string summaries_file(const LeaseStore& store) { return store.folder() + "/lease-summaries"; }

// Each further line is "LEASE MEMORY_LIMIT COMPUTE_CAP WEIGHT".
std::string summaries_header() { return fmt::format("summaries 1 {}\n", current_boot_id()); }

}  // namespace

std::map<std::string, GrantedDevice> read_lease_summaries(const LeaseStore& store) {
  std::string text;
  try {
    text = read_file(summaries_file(store), 16 << 20).value_or("");
  } catch (const Error&) {
    return {};
  }
  const std::string header = summaries_header();
  if (!text.starts_with(header) || !text.ends_with('\n')) return {};
  const std::vector<std::string_view> words = split(std::string_view(text).substr(header.size()), " \n");
  std::map<std::string, GrantedDevice> summaries;
  for (std::size_t at = 0; at + 3 < words.size(); at += 4) {
    const std::optional<int> chip = chip_in_lease_id(words[at]);
    const auto memory = parse_unsigned(words[at + 1]);
    const auto cap = parse_unsigned(words[at + 2]);
    const auto weight = parse_unsigned(words[at + 3]);
    if (!chip || !memory || !cap || !weight || *cap > 100 || *weight > max_weight) return {};
    summaries.emplace_hint(summaries.end(), words[at],
                           GrantedDevice{*chip, *memory, static_cast<int>(*cap), static_cast<int>(*weight)});
  }
  return summaries;
}

bool can_be_summarised(const Lease& lease) {
  return lease.holder.is_container && !lease.privileged && !lease.foreign_quota && chip_in_lease_id(lease.id);
}

Lease lease_from_summary(const std::string& id, const GrantedDevice& device) {
  return {.id = id, .holder = {.is_container = true}, .devices = {device}};
}

void write_lease_summaries(const LeaseStore& store, const std::vector<Lease>& live) noexcept {
  try {
    std::string text = summaries_header();
    for (const Lease& lease : live) {
      if (!can_be_summarised(lease)) continue;
      const GrantedDevice& device = lease.devices.front();
      fmt::format_to(std::back_inserter(text), "{} {} {} {}\n", lease.id, device.memory_limit,
                     device.compute_percent, device.weight);
    }
    replace_file(summaries_file(store), text, 0600);
  } catch (...) {
    return;
  }
}

void drop_lease_summaries(const LeaseStore& store) {
  if (!remove_tree(summaries_file(store))) throw os_error("remove", summaries_file(store));
}

}  // namespace vnpu
