#include "cli/usage/totals.hpp"

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <ctime>

#include "core/base/text.hpp"

namespace vnpu {
namespace {

constexpr double seconds_per_hour = 3600;
constexpr double bytes_per_gib = 1 << 30;

// Gives the place of each name in a list. A full record can have a million names, for which the standard hash
// table spends seconds on cache misses. The last argument has this one store the hashes, so that it grows
// quickly.
using NameIndex = tsl::robin_map<std::string_view, std::size_t, std::hash<std::string_view>, std::equal_to<>,
                                 std::allocator<std::pair<std::string_view, std::size_t>>, true>;

class UsageCounter {
 public:
  UsageCounter(UsageTotals& totals, const SizeOfDevice& size_of) : totals_(totals), size_of_(size_of) {}

  [[nodiscard]] bool has_ended(std::string_view lease) const { return ended_.contains(hash_of(lease)); }

  // Counts the part of a period that no earlier line has covered, so a repeated line adds nothing.
  void count(const UsagePeriod& period, bool running) {
    const std::size_t lease = hash_of(period.lease);
    if (period.ends_lease ? !ended_.insert(lease).second : ended_.contains(lease)) return;
    const auto changed = last_change_.find(lease);
    const std::int64_t from = changed == last_change_.end() ? period.created : changed->second;
    const std::int64_t until = std::max(from, period.until);
    if (!period.ends_lease) last_change_[lease] = until;
    const TimeSpan& span = totals_.span;
    if (until < span.since || from > span.until) return;

    const double hours =
        static_cast<double>(std::min(until, span.until) - std::max(from, span.since)) / seconds_per_hour;
    ContainerUse& container = container_of(period);
    container.running |= running;
    for (const UsedDevice& device : period.devices) {
      const Use use{hours, hours * static_cast<double>(bytes_of(device, period)) / bytes_per_gib};
      container.use += use;
      auto pool = totals_.pools.find(device.pool);
      if (pool == totals_.pools.end()) pool = totals_.pools.emplace(device.pool, Use()).first;
      pool->second += use;
      add_pool(container, device.pool);
    }
  }

 private:
  // Lease ids are random, so their hashes can stand for them.
  static std::size_t hash_of(std::string_view lease) { return std::hash<std::string_view>()(lease); }

  std::string_view keep(std::string_view text) {
    char* kept = static_cast<char*>(totals_.text->allocate(text.size() + 1, 1));
    return {kept, text.copy(kept, text.size())};
  }

  ContainerUse& container_of(const UsagePeriod& period) {
    auto known = containers_.find(period.identity);
    if (known == containers_.end()) {
      const std::string_view identity = keep(period.identity);
      known = containers_.emplace(identity, totals_.containers.size()).first;
      const auto kept = [&](std::string_view part) {
        return identity.substr(part.data() - period.identity.data(), part.size());
      };
      totals_.containers.push_back({.namespace_name = kept(period.namespace_name),
                                    .pod = kept(period.pod),
                                    .name = kept(period.name)});
    }
    ContainerUse& container = totals_.containers[known->second];
    if (container.id != period.container) container.id = keep(period.container);
    return container;
  }

  static void add_pool(ContainerUse& container, std::string_view pool) {
    if (pool.empty() || container.pools == pool) return;
    if (container.pools.empty()) {
      container.pools = pool;
    } else if (std::ranges::count(split(container.pools, " "), pool) == 0) {
      container.pools.append(" ").append(pool);
    }
  }

  std::uint64_t bytes_of(const UsedDevice& device, const UsagePeriod& period) {
    // Nobody else can use the part of a slice that lies above its container's limit.
    if (device.memory_limit != 0 && period.slice_template.empty()) return device.memory_limit;
    const auto [size, is_new] = sizes_.try_emplace({device.id, std::string(period.slice_template)});
    if (is_new) size->second = size_of_(device.id, period.slice_template);
    const std::uint64_t bytes = std::max(size->second, device.memory_limit);
    if (bytes == 0) totals_.devices_of_unknown_size.insert(device.id);
    return bytes;
  }

  UsageTotals& totals_;
  const SizeOfDevice& size_of_;
  tsl::robin_set<std::size_t> ended_;
  tsl::robin_map<std::size_t, std::int64_t> last_change_;
  NameIndex containers_;
  std::map<std::pair<int, std::string>, std::uint64_t> sizes_;
};

void count_lease(const std::string& state, const Lease& lease, UsageCounter& counter) {
  if (!lease.holder.is_container || counter.has_ended(lease.id)) return;
  const bool gone = is_gone(lease.holder);
  const std::string line = encode_period(lease, PeriodEnd::lease_ended, time_of_end(state, lease));
  if (gone) record_lease_end(state, lease);
  UsagePeriod period;
  if (decode_period(line, period) == LineKind::period) counter.count(period, !gone);
}

}  // namespace

Use& Use::operator+=(const Use& more) {
  chip_hours += more.chip_hours;
  gib_hours += more.gib_hours;
  return *this;
}

UsageTotals total_usage(const LeaseStore& store, TimeSpan span, const SizeOfDevice& size_of) {
  // The leases are read first, so that one that ends meanwhile is in the listing or in the record.
  const LeaseListing listing = store.list();
  UsageTotals totals{.span = span, .damaged_leases = listing.damaged.size()};
  UsageCounter counter(totals, size_of);
  totals.record =
      read_record(store.folder(), [&](const UsagePeriod& period) { counter.count(period, false); });
  for (const Lease& lease : listing.leases) count_lease(store.folder(), lease, counter);
  note_host_alive(store.folder());

  NameIndex pods;
  for (const ContainerUse& container : totals.containers) {
    totals.total += container.use;
    if (container.pod.empty()) continue;
    // The namespace and the pod lie side by side, as in a line of the record.
    const std::string_view both(container.namespace_name.data(),
                                container.namespace_name.size() + 1 + container.pod.size());
    const auto [pod, is_new] = pods.try_emplace(both, totals.pods.size());
    if (is_new) totals.pods.push_back({container.namespace_name, container.pod});
    totals.pods[pod->second].use += container.use;
  }
  for (const PodUse& pod : totals.pods) totals.namespaces[pod.namespace_name] += pod.use;
  return totals;
}

}  // namespace vnpu
