#pragma once

#include "cli/configure/engines/engine.hpp"
#include "cli/configure/record.hpp"

// From an engine's files to their new texts. Nothing here writes.
namespace vnpu::configure {

// An absent text is a file that does not exist.
struct FileChange {
  std::string path;
  std::optional<std::string> before;
  std::optional<std::string> after;
  std::string backup;  // Filled in when the change is made.
};

struct Changes {
  std::vector<FileChange> files;  // In an order that leaves the engine usable after each.
  Records records;                // As they are to be afterwards.
  std::vector<std::string> notes;
  std::vector<Setting> side_effects;  // As in the proposal.
  std::vector<ProgramUse>
      other_uses;  // After a removal, where the user's own keys still name a vnpu-runtime.
};

[[nodiscard]] Changes changes_to_add(const Layers& layers, const Proposal& proposal, Records records);

enum class Reach { these_files, recorded_files_too };

[[nodiscard]] Changes changes_to_remove(const Installation& installation, const Records& records,
                                        Reach reach);

// The proposal as text to paste.
[[nodiscard]] std::string snippet_of(const Proposal& proposal);

[[nodiscard]] bool is_our_program(const std::string& path);

}  // namespace vnpu::configure
