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
};

[[nodiscard]] Changes changes_to_add(const Layers& layers, const Proposal& proposal, Records records);

// Also covers recorded files that the engine's usual files do not lead to.
[[nodiscard]] Changes changes_to_remove(Layers layers, const Records& records);

// The proposal as text to paste.
[[nodiscard]] std::string snippet_of(const Proposal& proposal);

[[nodiscard]] bool is_our_program(const std::string& path);

}  // namespace vnpu::configure
