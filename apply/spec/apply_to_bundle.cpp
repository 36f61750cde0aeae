#include "apply/spec/apply_to_bundle.hpp"

#include "apply/generated_files.hpp"
#include "core/base/files.hpp"

namespace vnpu {

void apply_to_bundle(const Plan& plan, const Container& container, const LeaseHook* hook, Json& spec,
                     const std::string& spec_path) {
  write_generated_files(plan, container.mount_label);
  apply_plan(plan, hook, spec);
  replace_file(spec_path, dump_json(spec), 0644);
}

}  // namespace vnpu
