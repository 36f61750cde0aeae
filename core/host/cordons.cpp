#include "core/host/cordons.hpp"

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

constexpr int cordon_format = 1;

std::string cordon_file(const std::string& state, int chip) {
  return fmt::format("{}/cordons/{}", state, chip);
}

Cordon read_cordon(const std::string& path) {
  try {
    const Json file = parse_json(read_file(path, 64 << 10).value_or(""), path);
    return {file.at("reason").get<std::string>(), file.at("since").get<std::int64_t>()};
  } catch (const std::exception&) {
    return {.reason = "the reason cannot be read"};
  }
}

}  // namespace

std::map<int, Cordon> read_cordons(const std::string& state) {
  std::map<int, Cordon> cordons;
  for (const std::string& name : list_directory(state + "/cordons")) {
    const auto id = parse_unsigned(name);
    if (!id || *id >= first_slice_id) continue;
    const int chip = static_cast<int>(*id);
    cordons[chip] = read_cordon(cordon_file(state, chip));
  }
  return cordons;
}

void write_cordon(const std::string& state, int chip, const Cordon& cordon) {
  for (const char* part : {"", "/cordons"}) make_directories(state + part, 0700);
  replace_file(cordon_file(state, chip),
               dump_json({{"format", cordon_format}, {"reason", cordon.reason}, {"since", cordon.since}}),
               0600, Durability::power_loss);
  sync_directory(state);
}

void remove_cordon(const std::string& state, int chip) {
  const std::string path = cordon_file(state, chip);
  if (!remove_tree(path)) throw os_error("remove", path);
  sync_directory(parent_path(path));
}

}  // namespace vnpu
