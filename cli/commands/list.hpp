#pragma once

namespace vnpu {

struct ListOptions {
  bool json = false;
};

[[nodiscard]] int run_list(const ListOptions& options);

}  // namespace vnpu
