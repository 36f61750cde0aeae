#include "core/oci/environment.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/oci/stub_libraries.hpp"

namespace vnpu {
namespace {

// An empty entry means the working directory, so those of the image are kept and none is added.
std::vector<std::string> entries_of(const std::string& path) {
  std::vector<std::string> entries;
  for (std::size_t start = 0; !path.empty() && start <= path.size(); start += entries.back().size() + 1)
    entries.push_back(path.substr(start, path.find(':', start) - start));
  return entries;
}

std::string edited_library_path(const std::string& current, const EnvironmentEdits& edits) {
  const std::vector<std::string> listed = entries_of(current);
  std::vector<std::string> entries;
  const auto add_missing = [&](const std::vector<std::string>& wanted) {
    for (const std::string& directory : wanted) {
      if (std::ranges::none_of(listed,
                               [&](const std::string& entry) { return clean_path(entry) == directory; }))
        entries.push_back(directory);
    }
  };
  add_missing(edits.library_path_front);
  entries.insert(entries.end(), listed.begin(), listed.end());
  add_missing(edits.library_path_back);
  std::stable_partition(entries.begin(), entries.end(),
                        [](const std::string& entry) { return !holds_stub_libraries(entry); });
  return join(entries, ":");
}

}  // namespace

StringMap EnvironmentEdits::changes_to(const StringMap& env) const {
  constexpr const char* library_path = "LD_LIBRARY_PATH";
  StringMap changes = set;
  if (!library_path_front.empty() || !library_path_back.empty())
    changes[library_path] = edited_library_path(value_in(env, library_path), *this);
  std::erase_if(changes, [&](const auto& change) { return value_in(env, change.first) == change.second; });
  return changes;
}

}  // namespace vnpu
