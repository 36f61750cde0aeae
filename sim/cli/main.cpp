#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cstdio>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "sim/daemon/commands.hpp"
#include "sim/daemon/namespace_file.hpp"
#include "sim/daemon/sockets.hpp"
#include "sim/install/driver_files.hpp"
#include "sim/install/manifest.hpp"
#include "sim/options/setup.hpp"

namespace vnpu::sim {
namespace {

// Keeps two 'up' or 'down' commands apart. The lock is on the parent of the state directory, since 'down'
// removes that directory.
UniqueFd lock_installation() {
  const std::string parent = parent_path(state_folder);
  UniqueFd folder(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || ::flock(folder.get(), LOCK_EX) != 0) throw os_error("lock", parent);
  return folder;
}

// Returns nothing if no daemon runs.
std::optional<std::string> ask_daemon(const std::vector<std::string>& words) {
  const UniqueFd socket = connect_to(control_socket_path, SOCK_STREAM);
  if (!socket) return std::nullopt;
  std::string bytes;
  for (const std::string& word : words) bytes += word + '\0';
  send_and_end(socket.get(), bytes);
  const std::string reply = receive_until_end(socket.get());
  if (reply.empty()) return std::nullopt;
  if (reply.front() == command_failed) throw std::runtime_error(reply.substr(1));
  return reply.substr(1);
}

void uninstall() {
  if (manifest::remove_all()) refresh_loader_cache();
  ::rmdir(state_folder.c_str());
}

// Whoever started us may be waiting for any of its pipes to close.
void detach(int kept, int also_kept) {
  ::setsid();
  std::ignore = ::chdir("/");
  for (const std::string& name : list_directory("/proc/self/fd")) {
    const int fd = static_cast<int>(parse_unsigned(name).value_or(0));
    if (fd > STDERR_FILENO && fd != kept && fd != also_kept) ::close(fd);
  }
  const UniqueFd null(::open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null.get(), fd);
}

void allow_many_callers() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

// This function is noexcept, so that an exception never unwinds into the parent's clean-up.
[[noreturn]] void serve(const Setup& setup, const Nodes& nodes, UniqueFd driver, UniqueFd control) noexcept {
  detach(driver.get(), control.get());
  allow_many_callers();
  Machine machine = make_machine(setup);
  machine.on_slice_change = [&](int id, bool exists) { nodes.set_slice(id, exists); };
  Server server(machine, std::move(driver), std::move(control));
  server.run([&](const std::vector<std::string>& words) {
    return run_command(machine, server, nodes, parse_command(words));
  });
  ::_exit(0);
}

void install_and_start(const Setup& setup) {
  make_directories(state_folder, 0700);
  const Nodes nodes(setup);
  nodes.announce();
  install_driver_files(setup);
  nodes.make_fixed(setup.chips);
  refresh_loader_cache();
  manifest::add_file(namespace_file_path, "ns_id 0 identify 0 root_tgid 0 dev_num 0\n", 0444);
  manifest::announce(setup.socket_path());
  manifest::announce(control_socket_path);
  UniqueFd driver = listen_at(setup.socket_path(), SOCK_SEQPACKET, 0666);
  UniqueFd control = listen_at(control_socket_path, SOCK_STREAM, 0600);
  const pid_t child = ::fork();
  if (child < 0) throw os_error("start", "the simulator's daemon");
  if (child == 0) serve(setup, nodes, std::move(driver), std::move(control));
}

void up(const Up& options) {
  const Setup setup = make_setup(options);
  const UniqueFd lock = lock_installation();
  if (ask_daemon({"status"}))
    throw Error("cannot start the simulator", "it is already up", "run 'vnpu-sim down' first");
  uninstall();  // A killed simulator may have left its files behind.
  require_no_real_driver(setup);
  try {
    install_and_start(setup);
  } catch (const std::exception&) {
    uninstall();
    throw;
  }
  // The daemon shares the lock until it has closed its copy of the descriptor.
  ::flock(lock.get(), LOCK_UN);
}

void down() {
  const UniqueFd lock = lock_installation();
  std::ignore = ask_daemon({"down"});
  uninstall();
}

std::string model_table() {
  std::string text =
      fmt::format("{:<12} {:<12} {:>5} {:>10}  {}\n", "MODEL", "CHIP", "CORES", "MEMORY", "TEMPLATES");
  for (const Model& model : models()) {
    std::vector<std::string> names;
    for (const Template& shape : model.templates) names.emplace_back(shape.name);
    text += fmt::format("{:<12} {:<12} {:>5} {:>10}  {}\n", model.key, model.chip_name, model.cores,
                        format_bytes(model.memory_mib * mib), names.empty() ? "-" : join(names, " "));
  }
  return text;
}

std::string run(const std::vector<std::string>& words) {
  const Command command = parse_command(words);
  if (const auto* print = std::get_if<PrintText>(&command)) return print->text;
  if (std::holds_alternative<ListModels>(command)) return model_table();
  const std::string& verb = words.front();
  if (::geteuid() != 0)
    throw Error("cannot run " + quote(verb), "only root may control the simulator", "use sudo");
  if (const auto* options = std::get_if<Up>(&command)) {
    up(*options);
  } else if (std::holds_alternative<Down>(command)) {
    down();
  } else if (const std::optional<std::string> output = ask_daemon(words)) {
    return *output;
  } else {
    throw Error("cannot run " + quote(verb), "the simulator is not up", "start it with 'vnpu-sim up'");
  }
  return "";
}

}  // namespace
}  // namespace vnpu::sim

int main(int argc, char** argv) {
  try {
    std::fputs(vnpu::sim::run({argv + 1, argv + argc}).c_str(), stdout);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "vnpu-sim: %s\n", vnpu::printable(error.what()).c_str());
    return 1;
  }
}
