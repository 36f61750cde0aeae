#pragma once

#include <string>
#include <vector>

#include "cli/observe/survey.hpp"
#include "core/host/snapshot.hpp"

namespace vnpu {

// The snapshot that decide() takes, with the driver's answers from a survey, so that it has nothing left to
// ask.
[[nodiscard]] Snapshot snapshot_of(const HostHandles& host, const Survey& survey);

// The templates with which decide() would grant a slice on this chip now.
[[nodiscard]] std::vector<std::string> templates_that_fit(const Chip& chip, const Snapshot& snapshot);

}  // namespace vnpu
