#include "cli/usage/totals.hpp"

#include <algorithm>
#include <ctime>
#include <memory_resource>

namespace vnpu {
namespace {

constexpr double seconds_per_hour = 3600;
constexpr double bytes_per_gib = 1 << 30;

class UsageCounter {
 public:
  UsageCounter(UsageTotals& totals, const SizeOfDevice& size_of) : totals_(totals), size_of_(size_of) {}

  [[nodiscard]] bool has_ended(std::string_view lease) const {
    const auto found = leases_.find(std::hash<std::string_view>()(lease));
    return found != leases_.end() && found->second.ended;
  }

  // Counts the part of a period that no earlier line has covered, so a repeated line adds nothing.
  void count(const UsagePeriod& period, bool running) {
    LeaseProgress& lease = leases_[std::hash<std::string_view>()(period.lease)];
    if (lease.ended) return;
    const std::int64_t from = std::max(period.created, lease.counted_until);
    const std::int64_t until = std::max(from, period.until);
    lease = {until, period.ends_lease};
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
      if (!device.pool.empty() && std::ranges::count(container.pools, device.pool) == 0)
        container.pools.emplace_back(device.pool);
    }
  }

 private:
  struct LeaseProgress {
    std::int64_t counted_until = 0;
    bool ended = false;
  };

  ContainerUse& container_of(const UsagePeriod& period) {
    auto known = containers_.find(period.identity);
    if (known == containers_.end()) {
      char* kept = static_cast<char*>(memory_.allocate(period.identity.size(), 1));
      known = containers_
                  .emplace(std::string_view(kept, period.identity.copy(kept, period.identity.size())),
                           totals_.containers.size())
                  .first;
      totals_.containers.push_back({.namespace_name = std::string(period.namespace_name),
                                    .pod = std::string(period.pod),
                                    .name = std::string(period.name)});
    }
    ContainerUse& container = totals_.containers[known->second];
    container.id = period.container;
    return container;
  }

  std::uint64_t bytes_of(const UsedDevice& device, const UsagePeriod& period) {
    if (device.memory_limit != 0) return device.memory_limit;
    const auto [size, is_new] = sizes_.try_emplace({device.id, std::string(period.slice_template)});
    if (is_new) size->second = size_of_(device.id, period.slice_template);
    if (is_new && size->second == 0) totals_.devices_of_unknown_size.insert(device.id);
    return size->second;
  }

  UsageTotals& totals_;
  const SizeOfDevice& size_of_;
  // The two large tables are freed in one piece, which saves a third of the time for a full record.
  std::pmr::monotonic_buffer_resource memory_;
  // Lease ids are random, so their hashes can stand for them.
  std::pmr::unordered_map<std::size_t, LeaseProgress> leases_{&memory_};
  std::pmr::unordered_map<std::string_view, std::size_t> containers_{&memory_};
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

  for (const ContainerUse& container : totals.containers) {
    totals.total += container.use;
    if (container.pod.empty()) continue;
    totals.pods[{container.namespace_name, container.pod}] += container.use;
    totals.namespaces[container.namespace_name] += container.use;
  }
  return totals;
}

}  // namespace vnpu
