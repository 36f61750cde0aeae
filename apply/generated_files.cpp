#include "apply/generated_files.hpp"

#include <sys/xattr.h>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/sharing/slots.hpp"

namespace vnpu {

void write_generated_files(const Plan& plan, const std::string& mount_label) {
  if (plan.files.empty()) return;
  make_directories(plan.files_directory, 0700);
  for (const GeneratedFile& file : plan.files) {
    const char* path = file.path.c_str();
    if (file.kind == GeneratedFile::text) {
      write_new_file(file.path, file.content, file.mode);
    } else if (file.kind == GeneratedFile::folder) {
      make_directories(file.path, file.mode);
    } else if (::mknod(path, S_IFCHR, file.device_number) != 0 || ::chmod(path, file.mode) != 0) {
      throw os_error("create", file.path);
    }
    // SELinux would keep the container from reading its preload file, and so lift its limit in silence.
    if (!mount_label.empty() &&
        ::lsetxattr(path, "security.selinux", mount_label.c_str(), mount_label.size() + 1, 0) != 0) {
      throw os_error("set the container's SELinux label on", file.path);
    }
  }
  take_slots(plan.files_directory, plan.sharing, mount_label);
}

}  // namespace vnpu
