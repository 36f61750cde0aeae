#include "core/config/pools.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/base/text.hpp"
#include "core/config/config.hpp"
#include "core/config/config_section.hpp"
#include "core/driver/ids.hpp"
#include "core/values/amounts.hpp"
#include "core/values/names.hpp"

namespace vnpu {
namespace {

PoolMode read_mode(ConfigSection& section) {
  const std::string word = section.word("mode", {"exclusive", "shared", "sliced"});
  if (word == "shared") return PoolMode::shared;
  return word == "sliced" ? PoolMode::sliced : PoolMode::exclusive;
}

// A key that does nothing in the pool's mode is a mistake about the pool.
void require_mode_for(const char* key, PoolMode mode, const Pool& pool, const ConfigSection& section) {
  if (pool.mode == mode || !section.has(key)) return;
  throw config_error(fmt::format(R"(the {} pool {} has "{}")", name_of(pool.mode), quote(pool.name), key),
                     fmt::format(R"(remove that key, or write "mode": "{}")", name_of(mode)));
}

Pool read_pool(const std::string& key, ConfigSection section) {
  Pool pool{
      .name = parse_pool_name({fmt::format("a pool's name in {}", config_file), key, RefusalKind::host_fault,
                               "use up to 63 English letters, digits, dots, hyphens and underscores"})};
  if (pool.name.empty()) throw config_error("a pool has no name", R"(give it one, such as "dev")");
  const std::optional<std::vector<int>> chips = section.chips("chips");
  pool.every_chip = !chips;
  pool.chips = chips.value_or(std::vector<int>());
  pool.mode = read_mode(section);
  section.read("auto", pool.open_to_auto);
  if (const Setting name = section.setting("template"); name.is_set())
    pool.slice_template = parse_template(name);
  if (const Setting weight = section.setting("weight"); weight.is_set()) pool.weight = parse_weight(weight);
  if (const Setting most = section.setting("max_priority"); most.is_set())
    pool.max_priority = parse_priority(most);
  // A misspelt key is the likely cause of a missing one.
  section.refuse_other_keys();
  if (!section.has("chips") || (chips && chips->empty()))
    throw section.wrong("chips", R"(chip ids such as "0-3,6")");
  if (!section.has("mode")) throw section.wrong("mode", R"("exclusive", "shared" or "sliced")");
  if (pool.slice_template == "auto")
    throw section.wrong("template", "a template's name, or leave the key out");
  require_mode_for("template", PoolMode::sliced, pool, section);
  require_mode_for("weight", PoolMode::shared, pool, section);
  return pool;
}

void check_apart(const Pool& one, const Pool& other) {
  if (one.name == other.name)
    throw config_error("two pools are named " + quote(one.name), "letter case does not count, so rename one");
  for (int chip = 0; chip < first_slice_id; ++chip) {
    if (!one.has(chip) || !other.has(chip)) continue;
    throw config_error(
        fmt::format("chip {} is in the pools {} and {}", chip, quote(one.name), quote(other.name)),
        "pools do not overlap, so take it out of one");
  }
}

}  // namespace

bool Pool::has(int chip) const { return every_chip || std::ranges::binary_search(chips, chip); }

std::string_view name_of(PoolMode mode) {
  if (mode == PoolMode::shared) return "shared";
  return mode == PoolMode::sliced ? "sliced" : "exclusive";
}

void refuse_repeated_pool_keys(std::string_view config_text) {
  std::vector<std::string> path;
  std::set<std::vector<std::string>> seen;
  const auto note_key = [&](int depth, Json::parse_event_t event, const Json& key) {
    if (event != Json::parse_event_t::key) return true;
    path.resize(depth);
    path.back() = key.get<std::string>();
    // A pool's keys are at depth 3, and what lies deeper is refused as a value.
    if (path.front() != "pools" || depth > 3 || seen.insert(path).second) return true;
    throw config_error(fmt::format("it has the key {} twice", quote(join(path, "."))),
                       "merge the two, or rename one");
  };
  std::ignore = Json::parse(config_text, note_key, true, true);
}

std::vector<Pool> read_pools(ConfigSection& top) {
  ConfigSection section = top.section("pools");
  std::vector<Pool> pools;
  // Pools do not overlap, so a list that is longer than the chip ids ends in a refusal.
  for (const std::string& key : section.keys()) {
    Pool pool = read_pool(key, section.section(key));
    for (const Pool& earlier : pools) check_apart(earlier, pool);
    pools.push_back(std::move(pool));
  }
  std::ranges::sort(pools, {}, &Pool::name);
  return pools;
}

}  // namespace vnpu
