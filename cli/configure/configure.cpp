#include "cli/configure/configure.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/configure/engines/host.hpp"
#include "cli/configure/outcome.hpp"
#include "cli/exit_code.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"
#include "core/lease/store.hpp"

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

// A record is saved before its edit and dropped after its undoing, so a crash never loses an original.
void write_changes(Changes& changes, const RecordStore& store, Outcome& outcome) {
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
  } catch (const Error&) {
    if (outcome.files.empty()) store.save(earlier);
    throw;
  }
  if (changes.records.empty() || meanwhile.size() != changes.records.size()) store.save(changes.records);
}

Wish wish_of(const ConfigureOptions& options) {
  const std::string program = program_path("vnpu-runtime");
  if (::access(program.c_str(), X_OK) != 0) {
    throw Error(fmt::format("cannot configure {}", options.engine), fmt::format("{} is missing", program),
                "install vnpu-runtime beside vnpuctl");
  }
  return {program, options.make_default, kubelet_uses_systemd(), host_runs_systemd()};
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
  for (const auto& [path, program] : changes.other_uses) {
    if (is_other_installation(program)) continue;
    const std::string cause =
        fmt::format("{} also names {} outside the runtime 'ascend'", path, quote(program));
    // `all` comes before the program itself goes.
    if (all) throw Error("cannot remove every use", cause, "take it out there by hand");
    changes.notes.push_back(cause + ", and that stays");
  }
  return changes;
}

Changes work_out_changes(const Engine& engine, const Installation& installation, const Records& records,
                         const ConfigureOptions& options, Outcome& outcome) {
  if (options.remove) return work_out_removal(installation, records, options);
  const Proposal proposal = engine.propose(installation, wish_of(options));
  try {
    return changes_to_add(installation.layers, proposal, records);
  } catch (const Error&) {
    outcome.snippet = snippet_of(proposal);
    throw;
  }
}

std::vector<std::string> restart_command(const Installation& installation, const ConfigureOptions& options) {
  if (installation.units.empty()) return {};
  // On a reload, dockerd 20.10 takes new keys but does not forget deleted ones.
  return below({"systemctl", installation.reloads && !options.remove ? "reload" : "try-restart"},
               installation.units);
}

void run_restart_command(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = 0;
  if (::posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0 ||
      ::waitpid(child, &status, 0) < 0 || status != 0) {
    throw Error("the files are up to date, but the engine has not read them",
                fmt::format("'{}' failed", join(words, " ")), "restart the engine yourself");
  }
}

void configure_engine(const Engine& engine, const ConfigureOptions& options, Outcome& outcome) {
  const auto user_state = user_state_folder();
  const RecordStore store(user_state ? *user_state + "/vnpu-runtime" : state_folder, engine.name);
  const std::string config_file = absolute_or_empty(options.config_file);
  Installation installation = engine.inspect(config_file);
  const Records records = store.load();
  Changes changes = work_out_changes(engine, installation, records, options, outcome);
  if (options.dry_run) {
    outcome.files = changes.files;
  } else if (!changes.files.empty() || changes.records.size() != records.size()) {
    // Once more under the lock, which a run with nothing to write does not create.
    const UniqueFd lock = store.lock();
    installation = engine.inspect(config_file);
    changes = work_out_changes(engine, installation, store.load(), options, outcome);
    write_changes(changes, store, outcome);
  }
  outcome.notes = changes.notes;
  if (outcome.files.empty() && (!options.restart || options.engine == "all")) return;
  outcome.restart_command = restart_command(installation, options);
  if (!options.restart || outcome.restart_command.empty()) return;
  run_restart_command(outcome.restart_command);
  outcome.restarted = true;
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
