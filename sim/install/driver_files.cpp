#include "sim/install/driver_files.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "sim/install/manifest.hpp"

namespace vnpu::sim {
namespace {

using manifest::add_file;

constexpr std::string_view header_text = "/* Stands in for a header of the Ascend driver. */\n";

std::string shipped_file(const std::string& name) {
  const std::string prefix = parent_path(parent_path(real_path("/proc/self/exe").value_or("/")));
  const std::string path = prefix + "/lib/vnpu-sim/driver/" + name;
  if (std::optional<std::string> bytes = read_file(path, std::size_t{64} << 20)) return *bytes;
  throw Error("cannot start the simulator", quote(path) + " is missing",
              "build or install all of the simulator");
}

void install_programs(const Setup& setup) {
  const std::string libraries = setup.driver_folder() + "/lib64";
  for (const char* name : {"libc_sec.so", "libmmpa.so"})
    add_file(libraries + "/common/" + name, shipped_file(name), 0444);
  for (const char* name : {"libascend_hal.so", "libdrvdsmi_host.so", "libdcmi.so"}) {
    add_file(libraries + "/driver/" + name, shipped_file(name), 0444);
  }
  add_file("/usr/local/dcmi/libdcmi.so", shipped_file("libdcmi.so"), 0444);
  for (const char* path : {"/usr/local/bin/npu-smi", "/usr/local/sbin/npu-smi"})
    add_file(path, shipped_file("npu-smi"), 0555);
  add_file("/etc/ld.so.conf.d/ascend_driver_so.conf", fmt::format("{0}/common\n{0}/driver\n{0}\n", libraries),
           0644);
}

void install_descriptions(const Setup& setup) {
  add_file(
      "/etc/ascend_install.info",
      fmt::format("UserName=HwHiAiUser\nUserGroup=HwHiAiUser\nDriver_Install_Type=full\n"
                  "Driver_Install_Path_Param={}\nDriver_Install_For_All={}\nDriver_Install_Mode=normal\n",
                  setup.prefix, setup.install_for_all ? "yes" : "no"),
      0644);
  add_file(setup.driver_folder() + "/version.info",
           fmt::format("Version={0}\nascendhal_version=7.35.23\nInnerversion=vnpu-sim\n"
                       "compatible_version=[V100R001C21]\npackage_version={0}\n",
                       setup.settings.driver_version),
           0444);
  add_file(setup.driver_folder() + "/include/ascend_hal.h", header_text, 0444);
  add_file("/usr/local/dcmi/dcmi_interface_api.h", header_text, 0444);
}

void install_family_files(const Setup& setup) {
  const Model& model = *setup.model;
  if (model.has_hbm()) {
    add_file(setup.driver_folder() + "/topo/topology.json",
             fmt::format("{{\"peer_count\": {}}}\n", setup.chips.size()), 0444);
  }
  if (model.is_910()) {
    std::string addresses;
    for (const Chip& chip : setup.chips) {
      addresses += fmt::format("address_{0}=192.0.2.{1}\nnetmask_{0}=255.255.255.0\n", chip.id, chip.id + 1);
    }
    add_file("/etc/hccn.conf", addresses, 0644);
    add_file(setup.driver_folder() + "/tools/hccn_tool", shipped_file("hccn_tool"), 0555);
  }
  if (model.family == Family::a3) {
    add_file(setup.driver_folder() + "/device/ascend_910_93_syscfg.bin",
             "Stands in for a die's firmware settings.\n", 0440);
  }
  if (model.family == Family::ascend950) {
    add_file("/etc/hccl_rootinfo.json",
             fmt::format("{{\"version\": \"2.0\", \"rank_count\": {}}}\n", setup.chips.size()), 0644);
  }
  // Schedulers mount the file in which the driver remembers slices. A user may have made it by hand.
  if (!model.templates.empty() && !stat_path("/etc/vnpu.cfg"))
    add_file("/etc/vnpu.cfg", "vnpu_config_recover:enable\n[vnpu-config start]\n[vnpu-config end]\n", 0644);
  if (model.system_on_chip) {
    add_file("/etc/hdcBasic.cfg", "TRANS_TYPE=0\n", 0644);
    add_file("/etc/sys_version.conf", setup.settings.driver_version + "\n", 0644);
  }
}

bool major_is_taken() {
  FILE* devices = std::fopen("/proc/devices", "re");
  if (devices == nullptr) return false;
  bool taken = false;
  char line[128];
  while (std::fgets(line, sizeof line, devices) != nullptr && !contains(line, "Block")) {
    taken = taken || trim(line).starts_with(std::to_string(node_major) + " ");
  }
  std::fclose(devices);
  return taken;
}

// ldconfig also rewrites a cache of its own, outside /etc. It may read that one but not change it.
void protect_auxiliary_cache() {
  constexpr const char* folder = "/var/cache/ldconfig";
  if (::unshare(CLONE_NEWNS) == 0 && ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
      ::mount(folder, folder, nullptr, MS_BIND, nullptr) == 0) {
    ::mount(nullptr, folder, nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr);
  }
}

}  // namespace

void require_no_real_driver(const Setup& setup) {
  const std::vector<std::string> signs{"/dev/davinci_manager", "/etc/ascend_install.info",
                                       "/sys/module/drv_pcie_host", "/usr/local/Ascend/driver/version.info",
                                       setup.driver_folder() + "/version.info"};
  for (const std::string& path : signs) {
    if (!stat_path(path)) continue;
    throw Error("cannot start the simulator", quote(path) + " shows that this host has a real driver",
                "run it on a host without an Ascend driver");
  }
  if (major_is_taken()) {
    throw Error("cannot start the simulator",
                fmt::format("a driver has registered character major {}", node_major),
                "unload that driver (see /proc/devices)");
  }
}

void install_driver_files(const Setup& setup) {
  install_programs(setup);
  install_descriptions(setup);
  install_family_files(setup);
}

void refresh_loader_cache() {
  const pid_t child = ::fork();
  if (child == 0) {
    protect_auxiliary_cache();
    ::execl("/sbin/ldconfig", "ldconfig", "-X", nullptr);
    ::_exit(127);
  }
  int status = -1;
  if (child < 0 || ::waitpid(child, &status, 0) < 0 || status != 0) {
    throw Error("cannot update the loader's cache", "/sbin/ldconfig failed",
                "check that it exists and that /etc is writable");
  }
}

}  // namespace vnpu::sim
