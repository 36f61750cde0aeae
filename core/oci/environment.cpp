#include "core/oci/environment.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {

StringMap EnvironmentEdits::changes_to(const StringMap& env) const {
  constexpr const char* library_path = "LD_LIBRARY_PATH";
  const std::string current = value_in(env, library_path);
  const auto listed = split(current, ":");
  std::vector<std::string> folders;
  const auto add_missing = [&](const std::vector<std::string>& wanted) {
    for (const std::string& folder : wanted) {
      if (std::ranges::none_of(listed, [&](std::string_view item) { return clean_path(item) == folder; }))
        folders.push_back(folder);
    }
  };
  add_missing(library_path_front);
  // An empty entry would mean the working directory.
  if (!current.empty()) folders.push_back(current);
  add_missing(library_path_back);

  StringMap changes = set;
  changes[library_path] = join(folders, ":");
  std::erase_if(changes, [&](const auto& change) { return value_in(env, change.first) == change.second; });
  return changes;
}

}  // namespace vnpu
