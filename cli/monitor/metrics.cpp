#include "cli/monitor/metrics.hpp"

#include "cli/monitor/metric_groups.hpp"

namespace vnpu {

std::string metrics_page(const Survey& survey, const Snapshot& snapshot, const LinkReadings& links,
                         std::size_t kills, std::int64_t now) {
  Exposition page;
  page.add("vnpu_build_info", "The release of vnpu-runtime.", {{"version", VNPU_VERSION}}, 1);
  page.add("vnpu_reading_timestamp_seconds", "When these figures were read.", {}, static_cast<double>(now));
  page.add("vnpu_driver_up", "1 if the driver answered.", {}, survey.driver_error ? 0 : 1);
  page.add("vnpu_damaged_leases", "Leases that cannot be read.", {},
           static_cast<double>(survey.damaged.size()));
  page.add("vnpu_over_limit_kills_total", "Containers killed for passing their limit.", {},
           static_cast<double>(kills));
  add_chip_metrics(survey, links, page);
  add_pool_metrics(survey, snapshot, page);
  add_container_metrics(survey, page);
  add_exporter_container_metrics(survey, page);
  return page.text();
}

}  // namespace vnpu
