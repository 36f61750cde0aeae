#pragma once

namespace vnpu {

inline constexpr int exit_fine = 0;
inline constexpr int exit_failed = 1;  // The command failed, or found a problem.
inline constexpr int exit_bad_usage = 2;

}  // namespace vnpu
