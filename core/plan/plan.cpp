#include "core/plan/plan.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace vnpu {

// Not recursive: "ro" would not reach the mounts below.
Mount read_only_bind(std::string source, std::string destination) {
  return {std::move(source), std::move(destination), "bind", {"bind", "ro", "nosuid", "nodev", "rprivate"}};
}

void write_generated_files(const Plan& plan, const std::string& folder) {
  if (plan.files.empty()) return;
  make_directories(folder, 0700);
  for (const GeneratedFile& file : plan.files) {
    const char* path = file.path.c_str();
    if (file.kind == GeneratedFile::text) {
      write_new_file(file.path, file.content, file.mode);
    } else if (file.kind == GeneratedFile::folder) {
      make_directories(file.path, file.mode);
    } else if (::mknod(path, S_IFCHR, file.device_number) != 0 || ::chmod(path, file.mode) != 0) {
      throw os_error("create", file.path);
    }
  }
}

}  // namespace vnpu
