#include "cli/configure/host/service.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "cli/configure/host/host.hpp"
#include "cli/configure/host/unit_file.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/process.hpp"
#include "core/base/text.hpp"
#include "core/runtime/find_program.hpp"

namespace vnpu::configure {
namespace {

std::vector<std::string> nul_terminated_words(const std::string& path) {
  const std::string text = text_or_nothing(path);
  std::vector<std::string> words;
  for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1) words.emplace_back(&text[at]);
  return words;
}

// A daemon of another user, in a container or in another systemd service is not this host's engine.
bool is_daemon_of(const ServiceName& name, const std::string& process) {
  if (text_or_nothing(process + "/comm") != name.program + "\n") return false;
  const std::string status = text_or_nothing(process + "/status");
  const std::string cgroups = text_or_nothing(process + "/cgroup");
  return contains(status, fmt::format("\nUid:\t{}\t", name.user)) &&
         (!contains(status, "\nNSpid:") ||
          contains(status, fmt::format("\nNSpid:\t{}\n", base_name(process)))) &&
         (!contains(cgroups, ".service\n") || contains(cgroups, fmt::format("/{}.service\n", name.unit)));
}

std::chrono::system_clock::time_point time_of_tick(std::uint64_t ticks_after_boot) {
  using namespace std::chrono;
  timespec uptime{};
  ::clock_gettime(CLOCK_BOOTTIME, &uptime);
  // The tick is rounded up, so that a file written just before the start counts as older.
  return system_clock::now() - seconds(uptime.tv_sec) - nanoseconds(uptime.tv_nsec) +
         milliseconds((ticks_after_boot + 1) * 1000 / ::sysconf(_SC_CLK_TCK));
}

std::optional<Service> running_daemon(const ServiceName& name) {
  std::optional<Service> oldest;
  for (const std::string& pid : list_directory("/proc")) {
    const std::string process = "/proc/" + pid;
    if (!parse_unsigned(pid) || !is_daemon_of(name, process)) continue;
    const auto status = parse_process_stat(text_or_nothing(process + "/stat"));
    if (!status || status->ended) continue;
    Service daemon{.arguments = nul_terminated_words(process + "/cmdline"),
                   .program = replace_all(read_link(process + "/exe").value_or(""), " (deleted)", ""),
                   .directory = read_link(process + "/cwd").value_or("/"),
                   .started = time_of_tick(status->start_time)};
    for (const std::string& entry : nul_terminated_words(process + "/environ"))
      daemon.environment.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
    if (name.is_it(daemon) && (!oldest || daemon.started < oldest->started)) oldest = std::move(daemon);
  }
  return oldest;
}

}  // namespace

std::optional<std::string> Service::flag(std::initializer_list<std::string_view> names) const {
  std::optional<std::string> value;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& word = arguments[index];
    if (!word.starts_with('-')) continue;
    const std::size_t dashes = word.starts_with("--") ? 2 : 1;
    const std::size_t equals = word.find('=');
    if (std::ranges::find(names, word.substr(dashes, equals - dashes)) == names.end()) continue;
    if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (++index < arguments.size()) {
      value = arguments[index];
    }
  }
  return value;
}

std::optional<std::string> Service::path(std::initializer_list<std::string_view> names) const {
  auto value = flag(names);
  if (!value || value->empty()) return value;
  return clean_path(value->starts_with('/') ? *value : fmt::format("{}/{}", directory, *value));
}

std::optional<std::string> Service::variable(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? std::nullopt : std::optional(found->second);
}

Service read_service(const ServiceName& name) {
  Service service = name.user == 0 ? read_unit_file(name.unit) : Service();
  if (auto daemon = running_daemon(name)) {
    daemon->arguments.insert(daemon->arguments.begin(), service.arguments.begin(), service.arguments.end());
    daemon->environment.merge(service.environment);
    service = std::move(*daemon);
  } else if (service.arguments.empty() || !stat_path("/run/systemd/system")) {
    // Without systemd, the operator's own shell is the best guess at how the daemon will be started.
    service.environment.emplace("PATH", inherited_path());
  } else if (base_name(service.arguments.front()) == name.program) {
    service.program = service.arguments.front();
  }
  if (service.program.empty()) service.program = name.program;
  return service;
}

}  // namespace vnpu::configure
