// This is the simulator's only file that includes CLI11, which is slow to compile.
#include "sim/options/command_line.hpp"

#include <CLI/CLI.hpp>

#include <memory>

#include "core/base/error.hpp"

namespace vnpu::sim {
namespace {

template <typename Options>
struct Subcommand {
  CLI::App& app;
  Options& options;
};

template <typename Options>
Subcommand<Options> add_command(CLI::App& parent, std::optional<Command>& chosen, const char* name,
                                const char* summary) {
  const auto options = std::make_shared<Options>();
  CLI::App* app = parent.add_subcommand(name, summary);
  // A nested command, such as "fault clear", is called back before its parent and takes precedence.
  app->callback([&chosen, options] {
    if (!chosen) chosen = *options;
  });
  return {*app, *options};
}

CLI::Option* add_text(CLI::App& app, const char* name, OptionalText& value, const char* type,
                      const char* help) {
  const auto store = [&value](const std::string& text) { value = text; };
  return app.add_option_function<std::string>(name, store, help)->type_name(type)->take_last();
}

void add_up(CLI::App& parent, std::optional<Command>& chosen) {
  auto [app, up] = add_command<Up>(parent, chosen, "up", "Install the simulated host and start its daemon");
  app.add_option("--model", up.model, "The chip model (default: 910B3)")->type_name("NAME")->take_last();
  add_text(app, "--chips", up.chips, "N", "The number of chips (default: 8, or 1 on SoC boards)");
  add_text(app, "--share", up.share, "CHIPS", "Start with share mode on");
  add_text(app, "--prefix", up.prefix, "DIR", "Where the driver is installed (default: /usr/local/Ascend)");
  app.add_flag("--sparse", up.sparse, "Make physical ids, card ids and logic ids differ");
  add_text(app, "--physical-ids", up.physical_ids, "LIST", "The physical ids of the chips");
  add_text(app, "--card-ids", up.card_ids, "LIST", "The ids of the cards");
  app.add_flag("--renumber", up.renumber, "Name the device nodes by logic id");
  add_text(app, "--hccs-group", up.hccs_group, "N", "The number of chips in one interconnect group");
  app.add_flag("--install-for-all", up.install_for_all, "Give the device nodes mode 0666 instead of 0660");
  add_text(app, "--driver-version", up.driver_version, "TEXT", "The version that the driver reports");
}

void add_fault(CLI::App& parent, std::optional<Command>& chosen) {
  auto [app, fault] = add_command<SetFault>(parent, chosen, "fault", "Make a driver function misbehave");
  app.require_subcommand(0, 1);
  app.add_option("FUNCTION", fault.function, "A name from 'vnpu-sim fault list'");
  app.add_option("BEHAVIOUR", fault.behaviour, "fail[=CODE], hang, crash, late=SECONDS, hold or hold-reply");
  add_text(app, "--chip", fault.chips, "CHIPS", "Strike only calls that address these chips");
  add_text(app, "--times", fault.times, "N", "Strike only this many calls");
  add_text(app, "--after", fault.after, "N", "Let this many calls through first");
  add_command<ListFaultFunctions>(app, chosen, "list", "List the functions that can be given a fault");
  add_command<ClearFaults>(app, chosen, "clear", "End all faults, hung calls and held calls");
  auto [release_app, release] =
      add_command<ReleaseCalls>(app, chosen, "release", "Let held calls go on, and stop holding new ones");
  add_text(release_app, "FUNCTION", release.function, "TEXT", "Release only the calls of this function");
  add_text(release_app, "--chip", release.chips, "CHIPS", "Release only the calls that address these chips");
}

void add_slice(CLI::App& parent, std::optional<Command>& chosen) {
  CLI::App& app = *parent.add_subcommand("slice", "Create or destroy a slice, as another tool would");
  app.require_subcommand(1);
  auto [create_app, create] =
      add_command<CreateSlice>(app, chosen, "create", "Create a slice and print its id");
  create_app.add_option("CHIP", create.chip, "A physical id")->required();
  create_app.add_option("TEMPLATE", create.template_name, "A name from 'vnpu-sim models'")->required();
  add_text(create_app, "--id", create.id, "N", "The id of the slice (default: the lowest free one)");
  auto [destroy_app, destroy] = add_command<DestroySlice>(app, chosen, "destroy", "Destroy a slice");
  destroy_app.add_option("ID", destroy.id, "The id of the slice")->required();
  destroy_app.add_flag("--force", destroy.force, "Cut off a container that uses the slice");
}

void add_set(CLI::App& parent, std::optional<Command>& chosen) {
  auto [app, set] = add_command<ChangeSettings>(parent, chosen, "set", "Change chips or the host");
  app.add_option("TARGET", set.target, "Chips such as 0,2-3, 'all' or 'host'")->required();
  app.add_option("SETTING", set.settings, "KEY=VALUE; vnpu-sim(1) lists the keys")->required();
}

void add_commands(CLI::App& app, std::optional<Command>& chosen) {
  add_up(app, chosen);
  add_command<Down>(app, chosen, "down", "Remove the simulated host");
  add_command<ListModels>(app, chosen, "models", "List the models and their templates").app.allow_extras();
  auto [status_app, status] =
      add_command<ShowStatus>(app, chosen, "status", "Show chips, slices and who holds them");
  status_app.add_flag("--json", status.json, "Print JSON");
  add_fault(app, chosen);
  add_slice(app, chosen);
  add_set(app, chosen);
  auto [reboot_app, reboot] =
      add_command<Reboot>(app, chosen, "reboot", "Cut off every process, and drop claims and share mode");
  add_text(reboot_app, "--late", reboot.late_chips, "CHIPS",
           "These chips stay absent until 'set CHIPS present=on'");
}

}  // namespace

Command parse_command(const std::vector<std::string>& words) {
  CLI::App app("Simulate a host with Ascend NPUs: driver files, device nodes and the driver's behaviour.",
               "vnpu-sim");
  app.set_version_flag("--version", "vnpu-sim " VNPU_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  std::optional<Command> chosen;
  add_commands(app, chosen);
  try {
    if (!words.empty() && words.front() != "help") app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::CallForVersion& request) {
    return PrintText{std::string(request.what()) + "\n"};
  } catch (const CLI::CallForHelp&) {
    chosen.reset();
  } catch (const CLI::ParseError& error) {
    throw Error("bad usage", error.what(), "see 'vnpu-sim --help'", RefusalKind::bad_request);
  }
  return chosen ? *chosen : PrintText{app.help("", CLI::AppFormatMode::All)};
}

}  // namespace vnpu::sim
