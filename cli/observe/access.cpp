#include "cli/observe/access.hpp"

#include "cli/view/output.hpp"
#include "core/base/error.hpp"

namespace vnpu {

void require_root(std::string_view what) {
  if (is_rootless()) throw Error(fmt::format("cannot {}", what), "that needs root", "run it with sudo");
}

Config config_for_viewing() {
  LoadedConfig loaded = load_config_or_defaults();
  if (loaded.problem) print_warning("going on with the default settings: " + loaded.problem->line());
  return std::move(loaded.config);
}

}  // namespace vnpu
