#include "cli/doctor/exercise/workload.hpp"

#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "abi/container_layout.hpp"
#include "apply/generated_files.hpp"
#include "cli/doctor/exercise/guest.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"
#include "core/driver/driver_install.hpp"
#include "core/plan/limiter.hpp"
#include "core/sharing/terms.hpp"

namespace vnpu::doctor {
namespace {

constexpr const char* cann_library_name = "libascendcl.so";

// libvnpu looks for /.vnpu, which the host's root must not gain. This root lies in the guest's own /dev, and
// shows the host's folders.
void enter_limited_root(const Lease& lease) {
  const std::string root = "/dev/.root/" + lease.id;
  make_directories("/dev/shm", 0755);
  make_directories(root, 0755);
  for (const std::string& name : list_directory("/")) {
    const std::string source = "/" + name;
    const auto status = stat_path(source);
    if (!status || !S_ISDIR(status->st_mode) || source == container_layout::folder) continue;
    const std::string target = root + source;
    make_directories(target, 0755);
    const unsigned long flags = source == "/dev" ? MS_BIND : MS_BIND | MS_REC;
    if (::mount(source.c_str(), target.c_str(), nullptr, flags, nullptr) != 0) throw os_error("bind", source);
  }
  Plan plan;
  plan_limiter(lease.devices, /*memory_by_scheduler=*/false, find_limiter_inputs({}), root, plan);
  // The slots were taken on the host, where other guests see them too.
  plan.sharing.clear();
  write_generated_files(plan, "");
  for (const Mount& mount : plan.mounts) {
    if (!is_within(mount.destination, container_layout::sharing_folder)) continue;
    if (::mount(mount.source.c_str(), (root + mount.destination).c_str(), nullptr, MS_BIND, nullptr) != 0)
      throw os_error("bind", mount.source);
  }
  if (::chroot(root.c_str()) != 0 || ::chdir("/dev/shm") != 0) throw os_error("enter", root);
}

void become_workload(const HostHandles& host, const Lease& lease, const std::string& cann_library) {
  PathChecker paths(false);
  const std::string program = private_path("vnpu-workload");
  const std::string path = fmt::format("PATH={}", standard_path);
  const std::string preload = fmt::format("LD_PRELOAD={}", sharing_terms_of(lease.devices).empty()
                                                               ? container_layout::memory_library
                                                               : container_layout::compute_library);
  const std::string libraries =
      fmt::format("LD_LIBRARY_PATH={}:{}", parent_path(cann_library),
                  host_library_path(find_driver_folder(host.config.driver_prefix, paths)));
  enter_guest_namespace(host, lease.device_ids());
  enter_limited_root(lease);
  // CANN keeps its logs in the home folder, and this one goes with the namespace.
  const std::array environment{path.c_str(), preload.c_str(), libraries.c_str(), "HOME=/dev/shm",
                               static_cast<const char*>(nullptr)};
  ::execle(program.c_str(), "vnpu-workload", cann_library.c_str(), nullptr, environment.data());
  throw os_error("run", program);
}

}  // namespace

std::optional<std::string> find_cann(const Config& config, const std::string& named) {
  if (!named.empty()) {
    for (const std::string& folder : {named + "/lib64", named}) {
      if (const auto real = real_path(folder); real && stat_path(*real + "/" + cann_library_name))
        return *real + "/" + cann_library_name;
    }
    throw Error("cannot use --cann " + quote(named), fmt::format("it has no lib64/{}", cann_library_name),
                "name CANN's folder, such as /usr/local/Ascend/ascend-toolkit/latest");
  }
  PathChecker paths(false);
  const std::string prefix = parent_path(find_driver_folder(config.driver_prefix, paths));
  for (const char* install : {"cann", "ascend-toolkit/latest", "nnae/latest", "nnrt/latest"}) {
    // It will run as root, so one that others can change has to be named.
    const std::string folder = fmt::format("{}/{}/lib64/", prefix, install);
    const auto has_flaw = [&](const std::string& name) {
      const auto file = paths.check(folder + name);
      return file && !file->flaw.empty();
    };
    if (stat_path(folder + cann_library_name) && std::ranges::none_of(list_directory(folder), has_flaw))
      return folder + cann_library_name;
  }
  return std::nullopt;
}

Workload::Workload(const HostHandles& host, const Lease& lease, const std::string& cann_library)
    : child_([&] { become_workload(host, lease, cann_library); }), timeout_(host.config.driver_timeout * 4) {}

std::vector<std::uint64_t> Workload::read_numbers() {
  const std::string line = child_.read_line(timeout_).value_or("it ended or hung");
  std::vector<std::uint64_t> numbers;
  for (const std::string_view word : split(line, " ")) {
    if (const auto number = parse_unsigned(word)) numbers.push_back(*number);
  }
  if (numbers.size() != 3 || split(line, " ").size() != 3)
    throw Error("the workload failed", line, "attach this report to a bug report for vnpu-runtime");
  return numbers;
}

Workload::Rate Workload::await_rate() {
  const std::vector<std::uint64_t> numbers = read_numbers();
  const double seconds = static_cast<double>(std::max<std::uint64_t>(numbers[2], 1)) / 1e6;
  return {static_cast<int>(numbers[0]), seconds, static_cast<double>(numbers[1]) / seconds};
}

Workload::Answer Workload::take(workload::Step step) {
  begin(step);
  const std::vector<std::uint64_t> numbers = read_numbers();
  return {.status = static_cast<int>(numbers[0]),
          .used_bytes = numbers[2] - std::min(numbers[1], numbers[2]),
          .total_bytes = numbers[2]};
}

}  // namespace vnpu::doctor
