#include "core/driver/driver_install.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/device_nodes.hpp"

namespace vnpu {
namespace {

// The file is meant for a shell to read, so its values may be quoted.
std::string install_prefix_in(std::string_view info) {
  std::string value;
  for (const std::string_view line : content_lines(info)) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string key = lower(line.substr(0, equals));
    const auto words = split(key, " \t");
    if (!words.empty() && words.back() == "driver_install_path_param")
      value = to_half_width(trim(line.substr(equals + 1)));
  }
  if (value.starts_with('"') || value.starts_with('\''))
    return std::string(trim(value.substr(1, value.find(value[0], 1) - 1)));
  return std::string(trim(value.substr(0, value.find(';'))));
}

std::optional<std::string> read_install_info(PathChecker& paths) {
  return paths.read_vendor_file(install_info_file, 64 << 10);
}

void require_safe(const std::optional<CheckedPath>& found, const std::string& path) {
  if (found && !found->flaw.empty()) throw Error("cannot trust " + path, found->flaw, found->fix);
}

// The loader takes what libdcmi.so needs from these directories, and from some directories inside them.
void check_library_directories(const std::string& driver_folder, PathChecker& paths) {
  const std::string library_path = host_library_path(driver_folder);
  for (const std::string_view entry : split(library_path, ":")) {
    const std::string directory(entry);
    require_safe(paths.check(directory), directory);
    for (const std::string& name : list_directory(directory)) {
      const std::string path = fmt::format("{}/{}", directory, name);
      const auto found = paths.check(path);
      if (found && (contains(name, ".so.") || name.ends_with(".so") || S_ISDIR(found->status.st_mode)))
        require_safe(found, path);
    }
  }
}

}  // namespace

std::string find_driver_folder(const std::string& configured_prefix, PathChecker& paths) {
  if (!configured_prefix.empty()) return clean_path(configured_prefix + "/driver");
  const std::string prefix = install_prefix_in(read_install_info(paths).value_or(""));
  return prefix.starts_with('/') ? clean_path(prefix + "/driver") : standard_driver_folder;
}

void check_install_info_names_driver(PathChecker& paths) {
  const auto info = read_install_info(paths);
  if (!info) return;
  require_plain_text(*info, install_info_file);
  const std::string prefix = install_prefix_in(*info);
  if (prefix.starts_with('/') || !contains(lower(*info), "driver_install_path_param")) return;
  throw Error(
      fmt::format("cannot find the driver through {}", install_info_file),
      fmt::format("its last Driver_Install_Path_Param is {}, which is no absolute path", quote(prefix)),
      "write the directory that holds 'driver' there, such as /usr/local/Ascend");
}

uid_t find_driver_user() {
  const auto manager = stat_path("/dev/davinci_manager");
  return manager ? manager->st_uid : 0;
}

PathChecker checker_for_driver(const PathChecker& paths, const DeviceNodes& nodes) {
  return nodes.look_like_a_board() ? paths.also_trusting(find_driver_user()) : paths;
}

std::string host_library_path(const std::string& driver_folder) {
  return fmt::format("{0}/lib64/common:{0}/lib64/driver:{0}/lib64", driver_folder);
}

std::optional<std::string> find_dcmi_library(const std::string& driver_folder, PathChecker& paths) {
  PathChecker driver_paths = checker_for_driver(paths, list_device_nodes("/dev"));
  for (const std::string& path :
       {driver_folder + "/lib64/driver/libdcmi.so", std::string("/usr/local/dcmi/libdcmi.so"),
        std::string("/usr/lib64/libdcmi.so")}) {
    const auto library = driver_paths.check(path);
    if (!library || S_ISDIR(library->status.st_mode)) continue;
    require_safe(library, path);
    check_library_directories(driver_folder, driver_paths);
    return library->resolved;
  }
  return std::nullopt;
}

}  // namespace vnpu
