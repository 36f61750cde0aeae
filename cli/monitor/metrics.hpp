#pragma once

#include <string>

#include "cli/monitor/link_sampler.hpp"
#include "cli/observe/survey.hpp"
#include "core/host/snapshot.hpp"

namespace vnpu {

// A survey as a page of Prometheus metrics. `now` is Unix time.
[[nodiscard]] std::string metrics_page(const Survey& survey, const Snapshot& snapshot,
                                       const LinkReadings& links, std::size_t kills, std::int64_t now);

}  // namespace vnpu
