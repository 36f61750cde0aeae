// The only file that includes CLI11, which is slow to compile. Commands get plain option structs.
#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <functional>
#include <memory>

#include "cli/commands/gc.hpp"
#include "cli/configure/configure.hpp"
#include "cli/exit_code.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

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

void add_gc(CLI::App& parent, ChosenCommand& chosen) {
  auto [app, options] =
      add_command(parent, chosen, "gc", "Free the slices and leases of containers that are gone", run_gc);
  app.add_flag("--dry-run", options.dry_run, "Show what would be freed and change nothing");
  app.add_flag("--json", options.json, "Print JSON");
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
  add_gc(app, chosen);
  add_configure(app, chosen);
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
