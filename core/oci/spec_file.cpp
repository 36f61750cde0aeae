#include "core/oci/spec_file.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace vnpu {
namespace {

std::string_view find_seccomp_profile(std::string_view text) {
  return find_inner_object(text, "linux", "seccomp");
}

std::string with_part_replaced(std::string_view text, std::string_view part, std::string_view replacement) {
  const auto at = static_cast<std::size_t>(part.data() - text.data());
  std::string result;
  result.reserve(text.size() - part.size() + replacement.size());
  return std::move(
      result.append(text.substr(0, at)).append(replacement).append(text.substr(at + part.size())));
}

}  // namespace

Json parse_spec(std::string_view text, const std::string& name) {
  const std::string_view profile = find_seccomp_profile(text);
  if (profile.empty()) return parse_json(text, name);
  Json spec;
  try {
    spec = parse_json(with_part_replaced(text, profile, "0"), name);
  } catch (const Error&) {
    // The error must give its position in the whole text.
    return parse_json(text, name);
  }
  // If a key is repeated, the profile that was found may not be the one that counts.
  if (member(member(spec, "linux"), "seccomp") != 0) return parse_json(text, name);
  spec["linux"]["seccomp"] = Json::binary(Json::binary_t::container_type(profile.begin(), profile.end()));
  return spec;
}

Json read_spec(const std::string& path) {
  const auto text = read_file(path, max_spec_bytes);
  if (!text)
    throw Error("cannot read " + path, "it does not exist", "name the bundle's directory with --bundle");
  Json spec = parse_spec(*text, path);
  if (!spec.is_object())
    throw Error("cannot read " + path, "it is no JSON object", "make one with 'runc spec'");
  return spec;
}

std::string dump_spec(Json& spec) {
  if (!member(member(spec, "linux"), "seccomp").is_binary()) return dump_json(spec);
  Json& slot = spec["linux"]["seccomp"];
  Json profile = std::exchange(slot, Json::object());
  const std::string text = dump_json(spec);
  slot = std::move(profile);
  const Json::binary_t& bytes = slot.get_binary();
  return with_part_replaced(text, find_seccomp_profile(text),
                            {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace vnpu
