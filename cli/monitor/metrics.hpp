#pragma once

#include <string>

#include "cli/observe/survey.hpp"

namespace vnpu {

// A survey as a page of Prometheus metrics. `now` is Unix time.
[[nodiscard]] std::string metrics_page(const Survey& survey, std::size_t kills, std::int64_t now);

}  // namespace vnpu
