#include "core/host/share_refusal.hpp"

#include "abi/dcmi.hpp"
#include "core/base/files.hpp"
#include "core/base/refusal_json.hpp"
#include "core/host/seen_chips.hpp"

namespace vnpu {
namespace {

std::string share_refusal_file(const HostHandles& host) {
  return host.store.folder() + "/share-refusal.json";
}

}  // namespace

void note_share_refusal(const HostHandles& host, const DriverError& error) noexcept {
  if (error.code() != dcmi::kNotPermitted && error.code() != dcmi::kUnsupported) return;
  try {
    const Json note{{"generation", driver_generation(host.dev_folder)},
                    {"refusal", refusal_to_json(error.refusal())}};
    replace_file(share_refusal_file(host), dump_json(note), 0600);
  } catch (...) {
    return;
  }
}

void forget_share_refusal(const HostHandles& host) { remove_tree(share_refusal_file(host)); }

std::optional<Refusal> noted_share_refusal(const HostHandles& host) {
  try {
    const std::string path = share_refusal_file(host);
    const Json note = parse_json(read_file(path, 16 << 10).value_or("null"), path);
    if (text_member(note, "generation") != driver_generation(host.dev_folder)) return std::nullopt;
    return refusal_from_json(member(note, "refusal"));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace vnpu
