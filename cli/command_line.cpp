// The only file that includes CLI11, which is slow to compile. Commands get plain option structs.
#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <functional>
#include <memory>

#include "cli/commands/cdi.hpp"
#include "cli/commands/cordon.hpp"
#include "cli/commands/explain.hpp"
#include "cli/commands/gc.hpp"
#include "cli/commands/list.hpp"
#include "cli/commands/share.hpp"
#include "cli/commands/status.hpp"
#include "cli/commands/update.hpp"
#include "cli/commands/usage.hpp"
#include "cli/commands/wait.hpp"
#include "cli/configure/configure.hpp"
#include "cli/doctor/doctor.hpp"
#include "cli/exit_code.hpp"
#include "cli/monitor/monitor.hpp"
#include "cli/monitor/server.hpp"
#include "cli/usage/time_argument.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/host/cordons.hpp"
#include "core/values/amounts.hpp"
#include "core/values/device_list.hpp"
#include "core/values/names.hpp"

namespace vnpu {
namespace {

// The command that was chosen. It runs after parsing, so that its failures are not taken for bad usage.
using ChosenCommand = std::function<int()>;

template <typename Options>
struct Subcommand {
  CLI::App& app;
  Options& options;
};

template <typename Options>
Subcommand<Options> add_command(CLI::App& parent, ChosenCommand& chosen, const char* name,
                                const char* summary, int (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App* app = parent.add_subcommand(name, summary);
  app->callback([&chosen, options, run] { chosen = [options, run] { return run(*options); }; });
  return {*app, *options};
}

void add_configure(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] = add_command(parent, chosen, "configure",
                                    "Register the runtime 'ascend' with a container engine", run_configure);
  app.add_option("ENGINE", options.engine, "The engine; 'all' goes with --remove")
      ->required()
      ->check(CLI::IsMember({"docker", "containerd", "crio", "podman", "k3s", "all"}));
  auto* make_default = app.add_flag("--default", options.make_default, "Also make it the default runtime");
  app.add_flag("--remove", options.remove, "Take it out again and restore what it replaced")
      ->excludes(make_default);
  auto* dry_run = app.add_flag("--dry-run", options.dry_run, "Show the change and write nothing");
  app.add_flag("--restart", options.restart, "Have systemd reload or restart the engine afterwards")
      ->excludes(dry_run);
  app.add_option("--config-file", options.config_file,
                 "The engine's configuration file, if not the usual one")
      ->type_name("FILE");
  app.add_flag("--json", options.json, "Print JSON");
}

void add_list(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] = add_command(
      parent, chosen, "list", "Show the chips, their slices and the templates that still fit", run_list);
  app.add_flag("--json", options.json, "Print JSON");
}

CLI::Option* add_interval(CLI::App& app, int& seconds) {
  return app
      .add_option("--interval", seconds, fmt::format("Seconds between readings (default: {})", seconds))
      ->check(CLI::Range(1, 3600).description(""))
      ->type_name("SECONDS");
}

void add_status(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] = add_command(parent, chosen, "status",
                                    "Show who holds what, and their use against their limits", run_status);
  auto* watch =
      app.add_flag("-w,--watch", options.watch, "Keep showing it; with --json, one line for each reading");
  add_interval(app, options.interval_seconds)->needs(watch);
  app.add_flag("--json", options.json, "Print JSON");
}

void add_container_options(CLI::App& app, ImaginedContainer& options) {
  const auto is_assignment = [](const std::string& text) {
    return contains(text, "=") && !text.starts_with('=') ? "" : quote(text) + " is not NAME=VALUE";
  };
  app.add_option("-e,--env", options.variables, "An environment variable of the container; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->check(is_assignment);
  app.add_option("--annotation", options.annotations, "An annotation of the container; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->check(is_assignment);
  app.add_option("--bundle", options.bundle, "Start from this OCI bundle's config.json")->type_name("DIR");
  app.add_flag("--privileged", options.privileged, "The container is privileged");
}

void add_explain(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] = add_command(
      parent, chosen, "explain", "Show what a request would get, or why not, changing nothing", run_explain);
  add_container_options(app, options.container);
  app.add_flag("--json", options.json, "Print JSON");
}

void add_wait(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "wait", "Wait until a request would be granted", run_wait);
  add_container_options(app, options.container);
  const std::map<std::string, double> seconds_in{
      {"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  app.add_option("--timeout", options.timeout_seconds, "Give up after this time, such as 90s, 30m or 2h")
      ->transform(CLI::AsNumberWithUnit(seconds_in).description(""))
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->type_name("TIME");
}

// Makes a value that its parser refuses bad usage, before the command touches anything.
template <class Parser>
auto accepted_by(Parser parse) {
  return [parse](const std::string& text) -> std::string {
    try {
      (void)parse(text);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
}

void add_chips(CLI::App& app, std::string& chips) {
  app.add_option("CHIPS", chips, "Physical ids, such as 0,2-3, or 'all'")
      ->required()
      ->check(accepted_by([](const std::string& text) {
        return parse_devices({"CHIPS", text});
      }));
}

void add_cordon_commands(CLI::App& parent, ChosenCommand& chosen) {
  auto [cordon, options] =
      add_command(parent, chosen, "cordon", "Give chips to no new container; running ones stay", run_cordon);
  add_chips(cordon, options.chips);
  cordon.add_option("--reason", options.reason, "What a refused request is told")
      ->type_name("TEXT")
      ->check([](const std::string& text) {
        return text.size() <= max_cordon_reason_bytes
                   ? ""
                   : fmt::format("it is longer than {} bytes", max_cordon_reason_bytes);
      });
  cordon.add_flag("--json", options.json, "Print JSON");
  auto [uncordon, lifted] =
      add_command(parent, chosen, "uncordon", "Put cordoned chips back into use", run_uncordon);
  add_chips(uncordon, lifted.chips);
  uncordon.add_flag("--json", lifted.json, "Print JSON");
}

void add_update(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "update", "Change the limits of a running container", run_update);
  app.add_option("CONTAINER", options.container, "A container's name or id, or a pod's name")->required();
  CLI::App* limits = app.add_option_group("Limits")->require_option();
  const auto add_limit = [limits](const char* flag, std::optional<std::string>& value, const char* type,
                                  const char* summary, auto parse) {
    limits->add_option(flag, value, summary)
        ->type_name(type)
        ->check(accepted_by([flag, parse](const std::string& text) {
          const Setting setting{flag, text};
          if (!setting.is_set()) throw setting.refuse("it is empty", "give it a value");
          return parse(setting);
        }));
  };
  add_limit("--memory", options.memory, "SIZE", "The memory limit on each chip, such as 16Gi or 25%",
            parse_memory);
  add_limit("--compute", options.compute, "N", "The cap on each chip's time in percent; 100 lifts it",
            parse_compute);
  add_limit("--weight", options.weight, "N", "Its share of a busy chip, from 1 to 10000", parse_weight);
  add_limit("--priority", options.priority, "CLASS", "high, normal or low", parse_priority);
  app.add_flag("--json", options.json, "Print JSON");
}

void add_share(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] = add_command(parent, chosen, "share",
                                    "Let several containers use the same chips, or only one", run_share);
  app.add_option("MODE", options.mode, "The driver's share mode")
      ->required()
      ->check(CLI::IsMember({"on", "off"}));
  add_chips(app, options.chips);
  app.add_flag("--json", options.json, "Print JSON");
}

void add_usage(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "usage",
                  "Show the chip-hours and GiB-hours of each container, pool and pod", run_usage);
  const auto is_time = accepted_by([](const std::string& text) { return parse_past_time(text, 0); });
  app.add_option("--since", options.since,
                 "Start so long ago, such as 12h, or on a date; or 'all' (default: 30d)")
      ->type_name("TIME")
      ->check(is_time);
  app.add_option("--until", options.until, "End so long ago, or at the start of a date (default: now)")
      ->type_name("TIME")
      ->check(is_time);
  auto* json = app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--csv", options.csv, "Print CSV, for a spreadsheet")->excludes(json);
}

void add_cdi(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "cdi", "Print a CDI file for whole chips and existing slices", run_cdi);
  app.add_option("-o,--output", options.output, "Write it there instead, such as to /etc/cdi/ascend.json")
      ->type_name("FILE");
}

void add_gc(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "gc", "Free the slices and leases of containers that are gone", run_gc);
  app.add_flag("--dry-run", options.dry_run, "Show what would be freed and change nothing");
  app.add_flag("--json", options.json, "Print JSON");
}

void add_doctor(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "doctor",
                  "Find what is wrong with the host or a container, and say how to fix it", run_doctor);
  auto* container =
      app.add_option("CONTAINER", options.container, "A container's name or id, a pod's name, or pid:N");
  auto* exercise =
      app.add_flag("--exercise", options.exercise, "Try the driver's behaviour on an idle chip, and clean up")
          ->excludes(container);
  app.add_option("--chip", options.chip, "The chip to exercise (default: the last idle one)")
      ->check(CLI::Range(0, 99).description(""))
      ->type_name("ID")
      ->needs(exercise);
  app.add_option("--cann", options.cann,
                 "The CANN to try memory limits with (default: one beside the driver)")
      ->type_name("DIR")
      ->needs(exercise);
  app.add_flag("--json", options.json, "Print JSON");
}

void add_monitor(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "monitor",
                  "Serve Prometheus metrics, and check limits against the driver's figures", run_monitor);
  auto* listen = app.add_option("--listen", options.listen,
                                "Where to listen (default: as configured, else 127.0.0.1:9394)")
                     ->type_name("ADDRESS:PORT")
                     ->check(accepted_by(parse_listen_address));
  add_interval(app, options.interval_seconds);
  app.add_flag("--once", options.once, "Print the metrics once and exit, killing nothing")->excludes(listen);
}

Error usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const auto commands = app.get_subcommands();
  if (!commands.empty()) {
    return {"bad usage", error.what(), fmt::format("see 'vnpuctl {} --help'", commands.front()->get_name())};
  }
  const std::vector<std::string> words = app.remaining();
  if (words.empty()) return {"bad usage", "no command was given", "see 'vnpuctl --help'"};
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const auto meant = closest(words.front(), names);
  return {"bad usage", fmt::format("{} is not a command", quote(words.front())),
          meant ? fmt::format("try 'vnpuctl {}'", *meant) : "see 'vnpuctl --help'"};
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  CLI::App app("Set up, inspect and repair a host that gives Ascend NPUs to containers.", "vnpuctl");
  app.set_version_flag("--version", "vnpuctl " VNPU_VERSION, "Print the version and exit");
  app.require_subcommand(1);
  ChosenCommand chosen;
  add_list(app, chosen);
  add_status(app, chosen);
  add_usage(app, chosen);
  add_explain(app, chosen);
  add_doctor(app, chosen);
  add_wait(app, chosen);
  add_update(app, chosen);
  add_cordon_commands(app, chosen);
  add_share(app, chosen);
  add_gc(app, chosen);
  add_cdi(app, chosen);
  add_configure(app, chosen);
  add_monitor(app, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::fprintf(stderr, "vnpuctl: %s\n", usage_error(app, error).what());
    return exit_bad_usage;
  }
  return chosen();
}

}  // namespace vnpu
