#include "cli/observe/access.hpp"

#include "cli/view/output.hpp"
#include "core/base/error.hpp"

namespace vnpu {

void require_root(std::string_view what) {
  if (is_rootless()) throw Error(fmt::format("cannot {}", what), "that needs root", "run it with sudo");
}

Config config_for_viewing() {
  try {
    PathChecker paths(is_rootless());
    return load_config(paths);
  } catch (const Error& error) {
    print_warning(fmt::format("going on with the default settings: {}", error.what()));
    return {};
  }
}

}  // namespace vnpu
