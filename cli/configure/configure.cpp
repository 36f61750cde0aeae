#include "cli/configure/configure.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/configure/engine_status.hpp"
#include "cli/configure/host/host.hpp"
#include "cli/configure/host/run_program.hpp"
#include "cli/configure/outcome.hpp"
#include "cli/configure/verification.hpp"
#include "cli/exit_code.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"
#include "core/base/waiting.hpp"
#include "core/config/config.hpp"

namespace vnpu {
namespace configure {
namespace {

std::string absolute_or_empty(const std::string& path) {
  if (path.empty()) return path;
  return clean_path(path.starts_with('/') ? path : real_path(".").value_or("") + "/" + path);
}

// A link stays a link: the file behind it is the one replaced, also if that does not exist yet.
std::string file_behind(std::string path) {
  for (int links = 0; links < 40; ++links) {
    const auto target = read_link(path);
    if (!target) return path;
    path = target->starts_with('/') ? *target : fmt::format("{}/{}", parent_path(path), *target);
  }
  throw os_error("write", path, ELOOP);
}

void write_change(const FileChange& change) {
  if (read_file(change.path, max_engine_file_bytes) != change.before) {
    throw Error(fmt::format("cannot edit {}", change.path), "another program changed it just now",
                "try again");
  }
  const std::string path = file_behind(change.path);
  if (change.after) {
    make_directories(parent_path(path), 0755);
    replace_file(path, *change.after, 0644, Durability::power_loss);
  } else if (::unlink(path.c_str()) != 0) {
    throw os_error("remove", path);
  }
}

// Makes every change and then runs `verify`. If either fails, the files and records are put back. A record is
// saved before its edit and dropped after its undoing, so a crash never loses an original.
void write_changes(Changes& changes, const RecordStore& store, const std::function<void()>& verify,
                   Outcome& outcome) {
  const Records earlier = store.load();
  Records meanwhile = changes.records;
  std::ranges::copy_if(earlier, std::back_inserter(meanwhile), [&](const FileRecord& record) {
    return find_record(changes.records, record.path) == nullptr;
  });
  if (!changes.records.empty()) store.save(meanwhile);
  try {
    for (FileChange& change : changes.files) {
      if (change.before) change.backup = store.back_up(change.path, *change.before);
      write_change(change);
      outcome.files.push_back(change);
    }
    verify();
  } catch (const Error&) {
    for (; !outcome.files.empty(); outcome.files.pop_back()) {
      const FileChange& made = outcome.files.back();
      write_change({made.path, made.after, made.before});
    }
    store.save(earlier);
    throw;
  }
  if (changes.records.empty() || meanwhile.size() != changes.records.size()) store.save(changes.records);
}

Goal goal_of(const Engine& engine, const Installation& installation, const ConfigureOptions& options) {
  const std::string program = program_path("vnpu-runtime");
  if (::access(program.c_str(), X_OK) != 0) {
    throw Error(fmt::format("cannot configure {}", options.engine), fmt::format("{} is missing", program),
                "install vnpu-runtime beside vnpuctl");
  }
  return {program, options.make_default, kubelet_uses_systemd(), engine.effective(installation)};
}

// Removing one installation leaves the engines of another alone. A bare name can mean either.
bool is_other_installation(const std::string& program) {
  const auto real = program.starts_with('/') ? real_path(program) : std::nullopt;
  return is_our_program(program) && real && real != real_path(program_path("vnpu-runtime"));
}

Changes work_out_removal(const Installation& installation, const Records& records,
                         const ConfigureOptions& options) {
  const bool all = options.engine == "all";
  if (all && is_other_installation(merged_program(installation.layers, runtime_name)))
    return {.records = records};
  Changes changes = changes_to_remove(
      installation, records, options.config_file.empty() ? Reach::recorded_files_too : Reach::these_files);
  for (const auto& [path, key, program] : changes.other_uses) {
    if (is_other_installation(program)) continue;
    const std::string cause =
        fmt::format("{} also names {} outside the runtime 'ascend'", path, quote(program));
    // `all` comes before the program itself goes.
    if (all) throw Error("cannot remove every use", cause, "take it out there by hand");
    changes.notes.push_back(cause + ", and that stays");
  }
  return changes;
}

// Without a real runtime, an engine whose default is 'ascend' starts no container at all.
void check_real_runtime(const Installation& installation, const Goal& goal, Changes& changes) {
  const RuntimeStatus runtime = runtime_status(installation.service.variable("PATH").value_or(""));
  const bool is_default = goal.make_default || default_runtime_of(installation) == runtime_name;
  if (runtime.path.empty() && is_default) {
    const Refusal& fault = runtime.fault.value();
    throw Error("cannot have 'ascend' as the default runtime, since no container would start",
                fmt::format("vnpu-runtime {} where the engine looks for programs", fault.what), fault.fix);
  }
  if (runtime.fault) {
    changes.notes.push_back("NPU containers will not start yet: " + runtime.fault->line());
  } else if (base_name(runtime.path) == "crun" && runtime.is_fallback) {
    changes.notes.push_back(fmt::format(
        R"(there is no runc, so vnpu-runtime hands over to {}; to keep that if runc is installed later, set "runtime": "crun" in {})",
        runtime.path, config_file));
  }
}

Changes work_out_addition(const Engine& engine, const Installation& installation, const Records& records,
                          const Goal& goal, Outcome& outcome) {
  const Proposal proposal = engine.propose(installation, goal);
  Changes changes;
  try {
    changes = changes_to_add(installation.layers, proposal, records);
  } catch (const Error&) {
    outcome.snippet = snippet_of(proposal);
    throw;
  }
  if (goal.effective && goal.effective->problem) throw Error(*goal.effective->problem);
  check_real_runtime(installation, goal, changes);
  for (const Refusal& use : vendor_runtime_uses(engine, installation.layers, goal.make_default))
    changes.notes.push_back(use.line());
  changes.side_effects = proposal.side_effects;
  return changes;
}

// Asks the engine's own program what it makes of the files as they now are.
void verify_addition(const Engine& engine, const Installation& now, const Goal& goal, Changes& changes,
                     Outcome& outcome) {
  const auto after = engine.effective(now);
  if (!after && &engine == &containerd_engine)
    changes.notes.emplace_back(
        "the result is not confirmed, since no containerd here can print the CRI's configuration from these "
        "files");
  if (!after && &engine == &podman_engine && can_ask_podman(now))
    changes.notes.emplace_back("the result is not confirmed, since 'podman info' fails here");
  if (!after) return;
  auto cause = shortfall(*after, goal);
  if (!cause && goal.effective) cause = stray_change(*goal.effective, *after, goal, changes.side_effects);
  if (cause) {
    throw Error(fmt::format("cannot configure {}, and its files are as they were", engine.name),
                "in the configuration that it makes of the result, " + *cause,
                fix_for_ignored_files(engine, now));
  }
  outcome.verified = true;
}

Layer main_file_after(const Installation& before, const std::vector<FileChange>& changes) {
  Layer file = before.layers.front();
  const auto change = std::ranges::find(changes, file.path, &FileChange::path);
  if (change != changes.end())
    file.document = parse_document(file.dialect.format, {file.path, change->after.value_or("")});
  return file;
}

// A restart stops Docker's containers, so a reload is chosen wherever it has the same effect.
bool reload_completes_removal(const Engine& engine, const Installation& before, Outcome& outcome) {
  const bool running = before.service.started && !before.is_other_daemon;
  const auto answer = running ? engine.loaded(before) : std::nullopt;
  const Layer& loaded = answer && !answer->problem ? *answer : before.layers.front();
  const auto key = key_that_outlasts_reload(loaded, main_file_after(before, outcome.files));
  if (key) {
    outcome.notes.push_back(
        fmt::format("the file has no '{}' now, and Docker forgets that key only at a restart, which stops "
                    "its containers unless 'live-restore' is on",
                    *key));
  }
  return !key;
}

std::vector<std::string> restart_command(const Engine& engine, const Installation& before,
                                         const ConfigureOptions& options, Outcome& outcome) {
  if (before.units.empty()) return {};
  const bool reloads =
      before.reloads && (!options.remove || reload_completes_removal(engine, before, outcome));
  return below({"systemctl", reloads ? "reload" : "try-restart"}, before.units);
}

void run_restart_command(const std::vector<std::string>& words) {
  const ProgramResult result = run_program(words, {}, std::chrono::minutes(10));
  if (result.status == 0) return;
  throw Error("the files are up to date, but the engine has not read them",
              fmt::format("'{}' failed: {}", join(words, " "), result.last_error_line),
              "restart the engine yourself");
}

// What a daemon that has read its files after a removal would not report.
std::optional<std::string> remnant(const Layer& loaded, const Installation& now) {
  if (loaded.problem) return loaded.problem->what_and_cause();
  if (is_our_program(loaded.program()) && loaded.program() != merged_program(now.layers, runtime_name))
    return "its runtime 'ascend' is still " + quote(loaded.program());
  if (loaded.default_name() == runtime_name && default_runtime_of(now) != runtime_name)
    return "'ascend' is still its default runtime";
  return std::nullopt;
}

// A reload returns before the daemon has read its file, and succeeds even if the daemon then rejects it.
// There is no goal after a removal.
void verify_restart(const Engine& engine, const Installation& now, const std::optional<Goal>& goal,
                    Outcome& outcome) {
  if (!now.service.started || now.is_other_daemon) return;
  std::optional<Layer> loaded;
  std::optional<std::string> cause;
  const auto is_settled = [&] {
    loaded = engine.loaded(now);
    if (loaded) cause = goal ? shortfall(*loaded, *goal) : remnant(*loaded, now);
    return !loaded || !cause;
  };
  if (!wait_until(std::chrono::seconds(20), is_settled)) {
    throw Error(fmt::format("the files are up to date, but {} has not loaded them", engine.name),
                cause.value(), fmt::format("see why with 'journalctl -u {}'", now.units.back()));
  }
  outcome.verified = outcome.verified || loaded;
}

void configure_engine(const Engine& engine, const ConfigureOptions& options, Outcome& outcome) {
  const RecordStore store(engine.name);
  const auto inspect = [&] { return engine.inspect(absolute_or_empty(options.config_file)); };
  const Installation installation = inspect();
  const Goal goal = options.remove ? Goal() : goal_of(engine, installation, options);
  const auto work_out = [&](const Installation& files) {
    if (options.remove) return work_out_removal(files, store.load(), options);
    return work_out_addition(engine, files, store.load(), goal, outcome);
  };
  Changes changes = work_out(installation);
  const auto verify = [&] {
    if (!options.remove) verify_addition(engine, inspect(), goal, changes, outcome);
  };
  if (changes.files.empty() && changes.records.size() == store.load().size()) {
    verify();
  } else if (options.dry_run) {
    outcome.files = changes.files;
  } else {
    // The work is done again under the lock, which a run with nothing to write does not create.
    const UniqueFd lock = store.lock();
    changes = work_out(inspect());
    write_changes(changes, store, verify, outcome);
  }
  outcome.notes = changes.notes;
  if (options.engine == "all" && outcome.files.empty()) return;
  const auto awaits_restart = [&] {
    return !options.remove && load_status(engine, installation).state == LoadState::not_loaded;
  };
  if (outcome.files.empty() && !options.restart && !awaits_restart()) return;
  outcome.restart_command = restart_command(engine, installation, options, outcome);
  if (!options.restart || outcome.restart_command.empty()) return;
  run_restart_command(outcome.restart_command);
  outcome.restarted = true;
  if (!options.remove) verify_restart(engine, inspect(), goal, outcome);
  if (options.remove && installation.reloads) verify_restart(engine, inspect(), std::nullopt, outcome);
}

}  // namespace
}  // namespace configure

int run_configure(const ConfigureOptions& options) {
  if (options.engine == "all" && (!options.remove || !options.config_file.empty())) {
    const Error error("bad usage", "'all' needs --remove and takes no --config-file", "name one engine");
    fmt::print(stderr, "vnpuctl: {}\n", error.what());
    return exit_bad_usage;
  }
  std::vector<configure::Outcome> outcomes;
  int code = exit_fine;
  for (const configure::Engine* engine : configure::all_engines()) {
    if (options.engine != "all" && options.engine != engine->name) continue;
    outcomes.push_back({.engine = std::string(engine->name)});
    try {
      configure::configure_engine(*engine, options, outcomes.back());
    } catch (const std::exception& error) {
      outcomes.back().error = error_line(error);
      code = exit_failed;
    }
  }
  configure::print_outcomes(outcomes, options);
  return code;
}

}  // namespace vnpu
