#include "cli/configure/outcome.hpp"

#include <cstdio>
#include <sstream>

#include "cli/configure/diff.hpp"
#include "cli/view/output.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json outcome_to_json(const Outcome& outcome, bool dry_run) {
  Json files = Json::array();
  for (const FileChange& file : outcome.files) {
    const char* action = file.before ? "edit" : "create";
    files.push_back({{"path", file.path},
                     {"action", file.after ? action : "delete"},
                     {"diff", unified_diff(file.path, file.before, file.after)},
                     {"backup", text_or_null(file.backup)}});
  }
  return {{"engine", outcome.engine},
          {"files", files},
          {"changed", !dry_run && !outcome.files.empty()},
          {"verified", outcome.verified},
          {"notes", outcome.notes},
          {"restart_command", text_or_null(join(outcome.restart_command, " "))},
          {"restarted", outcome.restarted},
          {"error", text_or_null(outcome.error)},
          {"snippet", text_or_null(outcome.snippet)}};
}

void print_diff(const FileChange& file) {
  std::istringstream diff(replace_all(unified_diff(file.path, file.before, file.after), "\r\n", "\n"));
  for (std::string line; std::getline(diff, line);) {
    Tone tone = Tone::plain;
    if (line.starts_with('+')) tone = Tone::good;
    if (line.starts_with('-')) tone = Tone::bad;
    print_line(toned(tone, replace_all(printable(line), "\\x09", "\t")));
  }
}

std::string summary_of(const Outcome& outcome, const ConfigureOptions& options) {
  if (outcome.files.empty()) return options.remove ? "nothing to remove" : "already set up; nothing changed";
  if (options.dry_run) return "dry run; nothing was written";
  if (options.remove) return "vnpu-runtime is taken out";
  return options.make_default ? "'ascend' is set up as the default runtime"
                              : "the runtime 'ascend' is set up";
}

void print_outcome(const Outcome& outcome, const ConfigureOptions& options) {
  for (const FileChange& file : outcome.files) print_diff(file);
  if (!outcome.snippet.empty())
    fmt::print("Nothing was written. This is what to add:\n\n{}", outcome.snippet);
  if (!outcome.error.empty()) return;
  fmt::print("{}{}: {}\n", outcome.files.empty() ? "" : "\n", outcome.engine, summary_of(outcome, options));
  for (const FileChange& file : outcome.files) {
    if (!file.backup.empty()) fmt::print("Backup: {}\n", printable(file.backup));
  }
  for (const std::string& note : outcome.notes) fmt::print("Note: {}\n", printable(note));
  if (outcome.restart_command.empty() || options.dry_run) return;
  fmt::print("{}: {}\n", outcome.restarted ? "Ran" : "To apply it, run", join(outcome.restart_command, " "));
}

}  // namespace

void print_outcomes(const std::vector<Outcome>& outcomes, const ConfigureOptions& options) {
  Json engines = Json::array();
  for (const Outcome& outcome : outcomes) {
    if (!outcome.error.empty()) fmt::print(stderr, "vnpuctl: {}\n", outcome.error);
    if (options.json) {
      engines.push_back(outcome_to_json(outcome, options.dry_run));
    } else if (outcomes.size() == 1 || !outcome.files.empty()) {
      print_outcome(outcome, options);
    }
  }
  if (options.json) fmt::print("{}\n", dump_json({{"dry_run", options.dry_run}, {"engines", engines}}, 2));
}

}  // namespace vnpu::configure
