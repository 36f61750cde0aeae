#include "core/driver/driver_install.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {

std::string find_driver_folder(const std::string& configured_prefix, PathChecker& paths) {
  if (!configured_prefix.empty()) return clean_path(configured_prefix + "/driver");
  const auto info = paths.read(install_info_file, 64 << 10);
  const std::string prefix = info ? value_of_key(*info, "Driver_Install_Path_Param").value_or("") : "";
  return prefix.starts_with('/') ? clean_path(prefix + "/driver") : standard_driver_folder;
}

std::string host_library_path(const std::string& driver_folder) {
  return fmt::format("{0}/lib64/common:{0}/lib64/driver:{0}/lib64", driver_folder);
}

std::optional<std::string> find_dcmi_library(const std::string& driver_folder, PathChecker& paths) {
  for (const std::string& path :
       {driver_folder + "/lib64/driver/libdcmi.so", std::string("/usr/local/dcmi/libdcmi.so"),
        std::string("/usr/lib64/libdcmi.so")}) {
    const auto library = paths.check(path);
    if (!library) continue;
    if (!library->flaw.empty()) throw Error("cannot trust " + path, library->flaw, library->fix);
    return library->resolved;
  }
  return std::nullopt;
}

}  // namespace vnpu
