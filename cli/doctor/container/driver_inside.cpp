// A container can have the host's driver, one that the host has since replaced, or its image's own copy.
#include <algorithm>

#include "cli/doctor/container/inspected_container.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/driver_install.hpp"
#include "core/oci/stub_libraries.hpp"

namespace vnpu::doctor {
namespace {

constexpr std::string_view hal_library = "libascend_hal.so";
constexpr std::size_t largest_compared_file = 64 << 20;
constexpr std::size_t most_library_directories = 512;
constexpr std::size_t most_processes_searched = 256;

struct MountInside {
  std::string path;
  bool source_deleted = false;
};

// The fourth and fifth words of a line of mountinfo are the mount's source in its file system, and its path.
std::vector<MountInside> mounts_inside(int pid) {
  std::vector<MountInside> mounts;
  const std::string text = read_process_file(pid, "mountinfo");
  for (const std::string_view line : split(text, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() > 4 && words[4] != "/")
      mounts.push_back({std::string(words[4]), words[3].ends_with("//deleted")});
  }
  return mounts;
}

class DriverInside {
 public:
  DriverInside(const Examination& exam, const InspectedContainer& inspected, Report& report)
      : inspected_(inspected), report_(report), mounts_(mounts_inside(inspected.pid)) {
    PathChecker paths(false);
    host_driver_ = find_driver_folder(exam.host.config.driver_prefix, paths);
  }

  // Each check returns whether it has found a problem, which makes the later ones pointless.
  void check() const {
    if (check_mounts_exist() || check_libraries_found() || check_hal_is_hosts() || check_mapped_stubs())
      return;
    check_version_file();
    report_.ok("container.libraries", fmt::format("{} can load the driver's libraries", inspected_.title));
  }

 private:
  [[nodiscard]] bool is_mounted(const std::string& path) const {
    const std::string place = inspected_.root.locate(path);
    return std::ranges::any_of(mounts_,
                               [&](const MountInside& mount) { return is_within(place, mount.path); });
  }

  void report_replaced(const std::string& path) const {
    report_.problem("container.driver-replaced",
                    fmt::format("{} has mounted a {} that is not that of the host's driver now, as after an "
                                "upgrade of the driver",
                                inspected_.title, quote(path)),
                    "restart the container");
  }

  [[nodiscard]] bool check_mounts_exist() const {
    const auto lost = std::ranges::find_if(mounts_, [&](const MountInside& mount) {
      return mount.source_deleted && (is_within(mount.path, lib64_) || is_within(lib64_, mount.path));
    });
    if (lost != mounts_.end()) report_replaced(lost->path);
    return lost != mounts_.end();
  }

  // The loader's cache comes after the variable, and only tells us that the library is somewhere.
  [[nodiscard]] std::optional<std::string> path_for_loader(std::string_view library) const {
    const std::string listed = inspected_.variable("LD_LIBRARY_PATH").substr(0, 64 << 10);
    std::vector<std::string_view> directories = split(listed, ":");
    directories.resize(std::min(directories.size(), most_library_directories));
    if (!contains(loader_cache_, library)) directories.insert(directories.end(), {"/usr/lib", "/usr/lib64"});
    for (const std::string_view directory : directories) {
      const std::string path = clean_path(fmt::format("{}/{}", directory, library));
      if (inspected_.has(path)) return path;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool check_library_found(std::string_view directory, std::string_view library) const {
    if (path_for_loader(library) || contains(loader_cache_, library)) return false;
    if (inspected_.has(fmt::format("{}/{}/{}", lib64_, directory, library))) {
      report_.problem("container.library-path",
                      fmt::format("{} has {}, but not on the loader's path", inspected_.title, library),
                      driver_first_fix());
    } else {
      report_.problem("container.no-driver",
                      fmt::format("{} has no {}: the driver is not mounted", inspected_.title, library),
                      fmt::format("{}, and without NODRV in ASCEND_RUNTIME_OPTIONS", start_through_shim));
    }
    return true;
  }

  [[nodiscard]] bool check_libraries_found() const {
    return check_library_found("driver", hal_library) || check_library_found("common", "libc_sec.so");
  }

  [[nodiscard]] std::string driver_first_fix() const {
    return fmt::format("put {0}/common:{0}/driver at the front of its LD_LIBRARY_PATH", lib64_);
  }

  // A copy with the same bytes works as well as the host's own file.
  [[nodiscard]] bool differs_from_host(const std::string& inside, const std::string& on_host) const {
    const auto ours = stat_path(on_host);
    const auto theirs = inspected_.status_of(inside);
    if (!ours || !theirs || (ours->st_dev == theirs->st_dev && ours->st_ino == theirs->st_ino)) return false;
    if (ours->st_size != theirs->st_size) return true;
    return inspected_.root.read(inside, largest_compared_file) != read_file(on_host, largest_compared_file);
  }

  [[nodiscard]] bool check_hal_is_hosts() const {
    const std::optional<std::string> path = path_for_loader(hal_library);
    if (!path || !differs_from_host(*path, fmt::format("{}/lib64/driver/{}", host_driver_, hal_library)))
      return false;
    if (holds_stub_libraries(parent_path(*path))) {
      report_.problem("container.stub-library",
                      fmt::format("the loader of {} finds the stub {} first, and a stub fails every call",
                                  inspected_.title, quote(*path)),
                      std::string(start_through_shim) + ", which moves stubs to the end of LD_LIBRARY_PATH");
    } else if (is_mounted(*path)) {
      report_replaced(*path);
    } else {
      report_.problem(
          "container.stale-image",
          fmt::format("the image of {} carries {}, which is not the host's and is loaded in its place",
                      inspected_.title, quote(*path)),
          "remove it from the image, or start the container with --runtime=ascend and " + driver_first_fix());
    }
    return true;
  }

  static std::optional<std::string> mapped_stub(int pid) {
    const std::string maps = read_process_file(living_thread_of(pid), "maps");
    for (const std::string_view line : split(maps, "\n")) {
      const std::string path(line.substr(std::min(line.find('/'), line.size())));
      const std::string name = base_name(path);
      if ((name == hal_library || name == "libascendcl.so") && holds_stub_libraries(parent_path(path)))
        return path;
    }
    return std::nullopt;
  }

  // A script or `docker exec -e` can give a process a path of its own. Such a process never reaches a chip,
  // so the driver does not list it.
  [[nodiscard]] bool check_mapped_stubs() const {
    const ContainerBoundary boundary(inspected_.pid);
    const std::string members =
        read_file(place_of_process(inspected_.pid).cgroup + "/cgroup.procs", 16 << 20).value_or("");
    std::vector<std::string_view> pids = split(members, "\n");
    pids.resize(std::min(pids.size(), most_processes_searched));
    for (const std::string_view word : pids) {
      const auto pid = static_cast<int>(parse_unsigned(word).value_or(0));
      const std::optional<std::string> stub = boundary.holds(pid) ? mapped_stub(pid) : std::nullopt;
      if (!stub) continue;
      report_.problem(
          "container.stub-library",
          fmt::format("process {} ({}) of {} has loaded the stub {}, which fails every call", pid,
                      quote(trim(read_process_file(pid, "comm"))), inspected_.title, quote(*stub)),
          fmt::format("take {} out of that program's LD_LIBRARY_PATH, and start it again",
                      quote(parent_path(*stub))));
      return true;
    }
    return false;
  }

  void check_version_file() const {
    const std::string path = fmt::format("{}/version.info", standard_driver_folder);
    const auto on_host =
        value_of_key(read_file(host_driver_ + "/version.info", 1 << 20).value_or(""), "Version");
    const auto inside = value_of_key(inspected_.read(path), "Version");
    if (!on_host || !inside || inside == on_host) return;
    if (is_mounted(path)) {
      report_replaced(path);
      return;
    }
    report_.warning("container.stale-image",
                    fmt::format("the image of {} carries a {} that says {}, and the host's driver is {}",
                                inspected_.title, path, quote(*inside), *on_host),
                    fmt::format("remove it from the image, or {} and without NODRV", start_through_shim));
  }

  const InspectedContainer& inspected_;
  Report& report_;
  std::vector<MountInside> mounts_;
  std::string host_driver_;
  std::string lib64_ = fmt::format("{}/lib64", standard_driver_folder);
  std::string loader_cache_ = inspected_.read("/etc/ld.so.cache");
};

}  // namespace

void check_driver_inside(const Examination& exam, const InspectedContainer& inspected, Report& report) {
  DriverInside(exam, inspected, report).check();
}

}  // namespace vnpu::doctor
