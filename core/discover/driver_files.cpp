#include "core/discover/driver_files.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/discover/mount_list.hpp"
#include "core/driver/driver_install.hpp"

namespace vnpu {
namespace {

constexpr std::string_view standard_prefix = "/usr/local/Ascend";
constexpr const char* firmware_folder = "/usr/local/Ascend/firmware";

// What the vendor's base.list holds, for hosts without that file.
constexpr std::array vendor_base{"/usr/local/Ascend/driver/lib64", "/usr/local/Ascend/driver/include",
                                 "/usr/local/dcmi", "/usr/local/bin/npu-smi", "/var/queue_schedule"};

// What published recipes mount by hand on top of that.
constexpr std::array recipe_additions{"/usr/local/Ascend/driver/version.info",
                                      "/usr/local/Ascend/driver/tools/hccn_tool",
                                      firmware_folder,
                                      "/usr/local/sbin/npu-smi",
                                      "/usr/bin/hccn_tool",
                                      "/etc/ascend_install.info",
                                      "/etc/hccn.conf",
                                      "/etc/hixlep"};

// Atlas 200 and 500 boards, where the driver is spread over the system.
constexpr std::array board_files{"/etc/hdcBasic.cfg",
                                 "/etc/sys_version.conf",
                                 "/etc/slog.conf",
                                 "/etc/ld.so.conf.d/mind_so.conf",
                                 "/var/slogd",
                                 "/var/dmp_daemon",
                                 "/home/data/miniD/driver/lib64",
                                 "/usr/lib64/aicpu_kernels",
                                 "/usr/lib64/libaicpu_*.so",
                                 "/usr/lib64/libadump.so",
                                 "/usr/lib64/libtsd_eventclient.so",
                                 "/usr/lib64/libdcmi.so",
                                 "/usr/lib64/libdrvdsmi.so",
                                 "/usr/lib64/libmpi_dvpp_adapter.so",
                                 "/usr/lib64/libstackcore.so",
                                 "/usr/lib64/libmmpa.so",
                                 "/usr/lib64/libcrypto.so.1.1",
                                 "/usr/lib64/libyaml-0.so.2"};

constexpr std::array unified_bus_files{"/usr/lib64/libummu*", "/usr/lib64/liburma*", "/usr/lib64/urma",
                                       "/usr/lib64/libnl*",   "/usr/bin/urma_admin", "/usr/bin/urma_perftest",
                                       "/usr/bin/urma_ping"};

// Mounted whichever lists are chosen.
constexpr std::array topology_files{"/usr/local/Ascend/driver/topo", "/etc/hccl_rootinfo.json"};

template <class Paths>
void append(std::vector<std::string>& list, const Paths& more) {
  list.insert(list.end(), more.begin(), more.end());
}

Error unknown_list(const std::string& name) {
  std::vector<std::string> names{"base"};
  for (const std::string& file : list_directory(mount_list_folder)) {
    if (file.ends_with(".list") && file != "base.list") names.push_back(file.substr(0, file.size() - 5));
  }
  return {fmt::format("cannot use the mount list {}", quote(name)),
          fmt::format("{} has no {}.list", mount_list_folder, name),
          "in ASCEND_RUNTIME_MOUNTS choose from " + join(names), RefusalKind::bad_request};
}

std::vector<std::string> wanted_patterns(const Request& request, const DeviceNodes& nodes,
                                         PathChecker& paths) {
  std::vector<std::string> wanted;
  const auto append_list = [&](const std::string& name, const auto& without_file) {
    const auto list = read_mount_list(name, paths);
    if (list) {
      append(wanted, *list);
    } else {
      append(wanted, without_file);
    }
    return list.has_value();
  };
  for (const std::string& name : request.mount_lists) {
    if (!append_list(name, vendor_base) && name != "base") throw unknown_list(name);
    if (name == "base") append(wanted, recipe_additions);
    if (name == "base" && nodes.look_like_a_board()) append(wanted, board_files);
  }
  const bool unified_bus = nodes.has("uburma/") || nodes.has("ummu/");
  if (request.mount_unified_bus)
    append_list("ub_driver", std::span(unified_bus_files.data(), unified_bus ? unified_bus_files.size() : 0));
  append(wanted, topology_files);
  return wanted;
}

// Code that containers load. If that is unsafe the start fails, where a tool or a data file is only left out.
bool is_library(const std::string& path) {
  return contains(path, "/lib") || contains(path, ".so") || path.ends_with("/dcmi") ||
         path.ends_with("/driver");
}

// `docker run -v` of a missing file leaves an empty directory of that name on the host.
bool is_directory_in_place_of_file(const std::string& path, const CheckedPath& found) {
  static constexpr std::array programs{"npu-smi",    "hccn_tool",     "slogd",    "dmp_daemon",
                                       "urma_admin", "urma_perftest", "urma_ping"};
  const std::string name = base_name(path);
  const bool names_a_file = std::ranges::count(programs, name) != 0 || contains(name, ".so") ||
                            std::ranges::any_of(std::array{".info", ".conf", ".cfg", ".json"},
                                                [&](const char* end) { return name.ends_with(end); });
  return names_a_file && S_ISDIR(found.status.st_mode) && list_directory(found.resolved).empty();
}

class MountCollector {
 public:
  MountCollector(const Config& config, const Container& container, const std::string& driver_folder,
                 PathChecker& paths)
      : config_(config), container_(container), prefix_(parent_path(driver_folder)), paths_(paths) {}

  // Lists name the standard prefix. Under another one the files appear at both, because programs expect
  // the first and ascend_install.info points at the second.
  void add(const std::string& pattern) {
    const bool moved = prefix_ != standard_prefix &&
                       (is_within(pattern, standard_driver_folder) || is_within(pattern, firmware_folder));
    for (const std::string& path : expand_pattern(moved ? on_host(pattern) : pattern)) {
      const std::string standard =
          moved ? fmt::format("{}{}", standard_prefix, path.substr(prefix_.size())) : path;
      if (is_dropped(standard) || is_dropped(path)) continue;
      if (container_.mounts_over(standard) && container_.mounts_over(path)) continue;
      const auto source = safe_source(path);
      if (source) files_.mounts.push_back(read_only_bind(*source, standard));
      if (source && moved) files_.mounts.push_back(read_only_bind(*source, path));
    }
  }

  // Drivers install npu-smi in either of two directories, and scripts call it in either.
  void add_npu_smi_where_missing(const std::string& driver_folder) {
    constexpr std::array places{"/usr/local/bin/npu-smi", "/usr/local/sbin/npu-smi"};
    const auto mount_at = [&](const char* place) {
      return std::ranges::find(files_.mounts, place, &Mount::destination);
    };
    for (const char* place : places) {
      if (mount_at(place) != files_.mounts.end() || is_dropped(place) || container_.mounts_over(place))
        continue;
      for (const std::string& path :
           {std::string(places[0]), std::string(places[1]), driver_folder + "/tools/npu-smi"}) {
        const auto source = path == place || is_dropped(path) ? std::nullopt : safe_source(path);
        if (!source) continue;
        files_.mounts.push_back(read_only_bind(*source, place));
        break;
      }
    }
  }

  DriverFiles finish() {
    // With '/' first in the order, a directory is directly followed by what lies in it.
    std::ranges::stable_sort(files_.mounts, {},
                             [](const Mount& mount) { return replace_all(mount.destination, "/", "\x01"); });
    std::vector<Mount> outermost;
    for (Mount& mount : files_.mounts) {
      if (outermost.empty() || !is_within(mount.destination, outermost.back().destination))
        outermost.push_back(std::move(mount));
    }
    files_.mounts = std::move(outermost);
    return std::move(files_);
  }

 private:
  [[nodiscard]] std::string on_host(const std::string& standard) const {
    return clean_path(prefix_ + standard.substr(standard_prefix.size()));
  }

  [[nodiscard]] bool is_dropped(const std::string& path) const {
    return std::ranges::any_of(config_.drop_mounts,
                               [&](const std::string& dropped) { return is_within(path, dropped); });
  }

  // The driver's own user owns some of its data files, which cannot redirect the mount, and on some hosts its
  // programs.
  std::optional<CheckedPath> check_optional_file(const std::string& path) {
    try {
      auto found = paths_.check(path, PathChecker::Owner::anyone);
      const bool is_program = found && S_ISREG(found->status.st_mode) && (found->status.st_mode & 0111) != 0;
      if (is_program && found->status.st_uid != 0 && found->status.st_uid != find_driver_user())
        return paths_.check(path);
      return found;
    } catch (const Error& error) {
      leave_out(path, error.refusal().cause, error.fix());
      return std::nullopt;
    }
  }

  void leave_out(const std::string& path, const std::string& cause, const std::string& fix) {
    const Advice advice{fmt::format("left out {}: {}", path, cause), fix};
    if (std::ranges::count(files_.left_out, advice) == 0) files_.left_out.push_back(advice);
  }

  std::optional<std::string> safe_source(const std::string& path) {
    const bool library = is_library(path);
    const auto found = library ? paths_.check(path) : check_optional_file(path);
    if (!found || !(S_ISREG(found->status.st_mode) || S_ISDIR(found->status.st_mode)) ||
        is_directory_in_place_of_file(path, *found))
      return std::nullopt;
    if (found->flaw.empty()) {
      if (S_ISDIR(found->status.st_mode)) files_.directories.insert(found->resolved);
      return found->resolved;
    }
    if (library) throw Error("cannot mount " + path, found->flaw, found->fix);
    leave_out(path, found->flaw, found->fix);
    return std::nullopt;
  }

  const Config& config_;
  const Container& container_;
  std::string prefix_;
  PathChecker& paths_;
  DriverFiles files_;
};

std::vector<DriverLibrary> find_driver_libraries(const Container& container, const std::string& driver_folder,
                                                 PathChecker& paths) {
  std::vector<DriverLibrary> libraries;
  for (const char* part : {"lib64/common", "lib64/driver"}) {
    for (const std::string& name : list_directory(fmt::format("{}/{}", driver_folder, part))) {
      if (!name.starts_with("lib") || !contains(name, ".so")) continue;
      const auto library = paths.check(fmt::format("{}/{}/{}", driver_folder, part, name));
      if (!library || !S_ISREG(library->status.st_mode)) continue;
      const std::string path = fmt::format("{}/{}/{}", standard_driver_folder, part, name);
      if (!library->flaw.empty() && container.mounts_over(path)) continue;
      if (!library->flaw.empty())
        throw Error("cannot mount " + library->resolved, library->flaw, library->fix);
      libraries.push_back({library->resolved, path});
    }
  }
  return libraries;
}

}  // namespace

std::vector<std::string> driver_library_path(const std::string& driver_folder) {
  std::vector<std::string> folders;
  for (const char* part : {"/lib64/common", "/lib64/driver"}) {
    if (stat_path(driver_folder + part)) folders.push_back(std::string(standard_driver_folder) + part);
  }
  return folders;
}

DriverFiles find_driver_files(const Request& request, const Config& config, const std::string& driver_folder,
                              const DeviceNodes& nodes, PathChecker& paths, const Container& container) {
  PathChecker driver_paths = checker_for_driver(paths, nodes);
  MountCollector collector(config, container, driver_folder, driver_paths);
  if (request.mount_driver) {
    for (const std::string& pattern : wanted_patterns(request, nodes, paths)) collector.add(pattern);
    if (std::ranges::count(request.mount_lists, "base") != 0)
      collector.add_npu_smi_where_missing(driver_folder);
  }
  for (const std::string& pattern : config.add_mounts) collector.add(pattern);
  DriverFiles files = collector.finish();
  files.library_directories = driver_library_path(driver_folder);
  if (request.mount_driver) files.libraries = find_driver_libraries(container, driver_folder, driver_paths);
  return files;
}

std::string require_driver_folder(const Request& request, const Config& config, const std::string& dev_folder,
                                  PathChecker& paths) {
  std::string folder = find_driver_folder(config.driver_prefix, paths);
  if (stat_path(folder + "/lib64")) return folder;
  // A board keeps libdcmi.so outside the driver's directory. That does not make a wrong "driver_prefix"
  // right, and a server has a copy in /usr/local/dcmi wherever its driver is.
  const DeviceNodes nodes = list_device_nodes(dev_folder);
  if (config.driver_prefix.empty() && nodes.look_like_a_board() && find_dcmi_library(folder, paths))
    return folder;
  // With NODRV the libraries are the user's business, and some boards keep them elsewhere.
  if (!nodes.chips.empty() &&
      (!request.mount_driver || nodes.is_310b() || request.mount_lists != std::vector<std::string>{"base"}))
    return folder;
  if (config.driver_prefix.empty()) check_install_info_names_driver(paths);
  throw Error(
      "cannot attach NPUs", fmt::format("this host has no Ascend driver in {}", folder),
      fmt::format(R"(install it, set "driver_prefix" in {}, or unset {})", config_file, devices_variable));
}

std::vector<Mount> find_engine_sockets(const Request& request) {
  std::vector<Mount> mounts;
  if (!request.engine_sockets) return mounts;
  for (const char* path : {"/run/docker.sock", "/run/docker", "/run/containerd", "/var/run/crio/crio.sock"}) {
    if (stat_path(path)) mounts.push_back(read_only_bind(path, path));
  }
  return mounts;
}

}  // namespace vnpu
