#include "cli/configure/configure.hpp"

#include "core/base/error.hpp"

namespace vnpu {

int run_configure(const ConfigureOptions& options) {
  throw Error(fmt::format("cannot configure {}", options.engine), "this version has no editor for it",
              "add the runtime 'ascend' to its configuration by hand");
}

}  // namespace vnpu
