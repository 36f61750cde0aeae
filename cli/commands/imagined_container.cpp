#include "cli/commands/imagined_container.hpp"

#include "apply/spec/spec_edits.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/oci/spec.hpp"

namespace vnpu {
namespace {

void add_assignments(const std::vector<std::string>& assignments, StringMap& map) {
  for (const std::string& text : assignments) {
    const std::size_t equals = text.find('=');
    map[text.substr(0, equals)] = text.substr(equals + 1);
  }
}

}  // namespace

Container ImaginedContainer::describe() const {
  Container container{.id = "explain"};
  if (!bundle.empty()) {
    const auto path = real_path(bundle);
    if (!path) throw os_error("open the bundle", bundle);
    Json spec = read_spec(*path + "/config.json");
    undo_earlier_edits(spec);
    container = describe_container(spec, container.id, *path);
  }
  add_assignments(variables, container.env);
  add_assignments(annotations, container.annotations);
  container.privileged |= privileged;
  return container;
}

}  // namespace vnpu
