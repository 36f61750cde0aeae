#include "core/host/stored_facts.hpp"

#include <unistd.h>

#include "core/base/files.hpp"
#include "core/driver/facts_json.hpp"
#include "core/host/seen_chips.hpp"

namespace vnpu {
namespace {

// After this time one start tries a doubtful chip again.
constexpr std::uint64_t doubt_seconds = 300;

struct FactCache {
  std::string generation;
  std::vector<Chip> chips;
  std::map<int, int> cards;
  std::vector<Topology> topology;  // None or one.
  std::map<int, std::uint64_t> doubtful_until;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FactCache, generation, chips, cards, topology, doubtful_until)

struct MonitorReading {
  std::string generation;
  std::uint64_t valid_until = 0;  // Seconds after boot.
  std::vector<ChipState> states;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MonitorReading, generation, valid_until, states)

std::string cache_file(const HostHandles& host) { return host.store.folder() + "/chips.json"; }
std::string reading_file(const HostHandles& host) { return host.store.folder() + "/reading.json"; }

template <class Contents>
Contents read_or_nothing(const std::string& path) {
  try {
    const auto text = read_file(path, 1 << 20);
    return text ? parse_json(*text, path).get<Contents>() : Contents();
  } catch (const std::exception&) {
    return {};
  }
}

FactCache current_cache(const HostHandles& host) {
  auto cache = read_or_nothing<FactCache>(cache_file(host));
  const std::string generation = driver_generation(host.dev_folder);
  return cache.generation == generation ? cache : FactCache{.generation = generation};
}

void write_state_file(const std::string& path, const Json& contents) {
  make_directories(parent_path(path), 0700);
  replace_file(path, dump_json(contents), 0600);
}

}  // namespace

DriverFacts read_stored_facts(const HostHandles& host) {
  FactCache cache = current_cache(host);
  PathChecker paths(is_rootless());
  DriverFacts facts{.cards = std::move(cache.cards), .table = load_chip_table(paths)};
  for (Chip& chip : cache.chips) {
    ChipFacts& known = facts.chips[chip.id];
    known.chip = std::move(chip);
  }
  if (!cache.topology.empty()) facts.topology = std::move(cache.topology.front());
  const std::uint64_t now = seconds_since_boot();
  for (const auto& [chip, until] : cache.doubtful_until) facts.chips[chip].doubtful = now < until;
  const auto reading = read_or_nothing<MonitorReading>(reading_file(host));
  if (reading.generation != cache.generation || now >= reading.valid_until) return facts;
  for (const ChipState& state : reading.states) facts.chips[state.chip].state = state;
  return facts;
}

void store_facts(const HostHandles& host, const DriverFacts& facts) noexcept {
  try {
    // Another start may have added to the cache since these facts were read.
    const FactCache before = current_cache(host);
    FactCache cache = before;
    std::map<int, Chip> chips;
    for (const Chip& chip : before.chips) chips[chip.id] = chip;
    const std::uint64_t now = seconds_since_boot();
    for (const auto& [id, known] : facts.chips) {
      if (known.doubtful && cache.doubtful_until[id] <= now) cache.doubtful_until[id] = now + doubt_seconds;
      if (!known.confirmed || known.doubtful || !known.chip) continue;
      chips[id] = *known.chip;
      cache.doubtful_until.erase(id);
    }
    cache.chips.clear();
    for (auto& [id, chip] : chips) cache.chips.push_back(std::move(chip));
    for (const auto& [chip, card] : facts.cards) cache.cards[chip] = card;
    if (facts.topology) cache.topology = {*facts.topology};
    if (const Json contents = cache; contents != Json(before)) write_state_file(cache_file(host), contents);
  } catch (...) {
    return;
  }
}

void publish_reading(const HostHandles& host, const Inventory& inventory,
                     std::chrono::seconds valid_for) noexcept {
  try {
    DriverFacts facts;
    MonitorReading reading{.generation = driver_generation(host.dev_folder),
                           .valid_until = seconds_since_boot() + valid_for.count()};
    for (const Chip& chip : inventory.chips) {
      const ChipState state = inventory.state_of(chip.id);
      const bool answered = chip.memory_bytes != 0 && !chip.name.empty() && state.health >= 0;
      facts.cards[chip.id] = chip.card;
      facts.chips[chip.id] = {.chip = chip, .confirmed = true, .doubtful = !answered};
      if (answered) reading.states.push_back(state);
    }
    store_facts(host, facts);
    write_state_file(reading_file(host), reading);
  } catch (...) {
    return;
  }
}

void withdraw_reading(const HostHandles& host) noexcept { ::unlink(reading_file(host).c_str()); }

std::vector<Chip> last_described_chips(const HostHandles& host) {
  return read_or_nothing<FactCache>(cache_file(host)).chips;
}

}  // namespace vnpu
