#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <thread>

#include "cli/exit_code.hpp"
#include "core/base/files.hpp"
#include "device-plugin/messages.hpp"
#include "device-plugin/plugin.hpp"

namespace vnpu::plugin {
namespace {

constexpr const char* instance_lock_file = "/run/vnpu-device-plugin.lock";

// Two plugins, as from the chart and from a package, would take each other's sockets.
UniqueFd become_only_instance() {
  UniqueFd lock(::open(instance_lock_file, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!lock) throw os_error("open", instance_lock_file);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  say("another vnpu-device-plugin serves this Kubernetes node, so this one waits until that one ends");
  if (::flock(lock.get(), LOCK_EX) != 0) throw os_error("lock", instance_lock_file);
  return lock;
}

void check_config(const std::string& path) {
  const auto text = read_file(path, max_config_bytes);
  if (!text) throw os_error("read", path, ENOENT);
  (void)parse_config(*text);
}

// The plugin stores nothing, so any signal may end it at any time.
[[noreturn]] void serve() {
  if (::geteuid() != 0)
    throw Error("cannot serve kubelet", "only root can read the leases", "run it as root");
  const UniqueFd lock = become_only_instance();
  static DriverWatch driver;
  std::thread([] { driver.run(); }).detach();
  NodeKeeper node(driver);
  Plugin(node).run();
}

}  // namespace
}  // namespace vnpu::plugin

int main(int argc, char** argv) {
  try {
    CLI::App app("Offers the pools in /etc/vnpu-runtime/config.json to kubelet", "vnpu-device-plugin");
    app.set_version_flag("--version", "vnpu-device-plugin " VNPU_VERSION);
    std::string file;
    const auto* check =
        app.add_option("--check-config", file, "Only check this configuration file")->type_name("FILE");
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? vnpu::exit_fine : vnpu::exit_bad_usage;
    }
    if (check->empty()) vnpu::plugin::serve();
    vnpu::plugin::check_config(file);
    return vnpu::exit_fine;
  } catch (const std::exception& error) {
    vnpu::plugin::say(vnpu::error_line(error));
    std::_Exit(vnpu::exit_failed);  // The driver's thread is still running, so no destructor may.
  }
}
