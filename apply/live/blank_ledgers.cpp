#include "apply/live/blank_ledgers.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/fsuid.h>
#include <sys/vfs.h>

#include <tuple>

#include "abi/container_layout.hpp"
#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu::live {

void create_blank_ledgers(const UniqueFd& directory) {
  struct statfs file_system {};
  struct stat status {};
  if (!directory || ::fstatfs(directory.get(), &file_system) != 0 || ::fstat(directory.get(), &status) != 0)
    return;
  const auto kib = file_system.f_blocks * static_cast<std::uint64_t>(file_system.f_bsize) / 1024;
  if (file_system.f_type != TMPFS_MAGIC || kib != container_layout::ledger_folder_kib) return;

  // A user namespace's tmpfs takes files only from the ids that the namespace maps.
  const int earlier_group = ::setfsgid(status.st_gid);
  const int earlier_user = ::setfsuid(status.st_uid);
  for (const char* path : {container_layout::ledger_file, container_layout::schedule_file}) {
    const UniqueFd file(
        ::openat(directory.get(), base_name(path).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file && ::fchmod(file.get(), 0666) == 0)
      std::ignore = ::ftruncate(file.get(), container_layout::blank_file_bytes);
  }
  std::ignore = ::setfsuid(earlier_user);
  std::ignore = ::setfsgid(earlier_group);
}

UniqueFd find_ledger_directory(const Container& container, int init_pid) {
  const UniqueFd rootfs = RootDir(fmt::format("/proc/{}/root", init_pid)).resolve(container.rootfs);
  if (!rootfs) return {};
  return RootDir(fmt::format("/proc/self/fd/{}", rootfs.get())).resolve(container_layout::ledger_folder);
}

}  // namespace vnpu::live
