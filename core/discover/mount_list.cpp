#include "core/discover/mount_list.hpp"

#include <glob.h>

#include <memory>
#include <span>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_list_bytes = 64 << 10;
constexpr std::size_t max_list_paths = 256;

}  // namespace

std::vector<std::string> parse_mount_list(std::string_view text, std::string_view name) {
  const std::string what = fmt::format("cannot use {}", name);
  require_plain_text(text, name);
  std::vector<std::string> paths;
  for (const std::string_view line : content_lines(text)) {
    if (!line.starts_with('/') || clean_path(line) == "/") {
      throw Error(what, fmt::format("{} is not an absolute path below /", quote(line)),
                  "write one full path on each line");
    }
    if (paths.size() == max_list_paths)
      throw Error(what, fmt::format("it has more than {} paths", max_list_paths), "list directories instead");
    paths.push_back(clean_path(line));
  }
  return paths;
}

std::optional<std::vector<std::string>> read_mount_list(const std::string& name, PathChecker& paths) {
  const std::string file = fmt::format("{}/{}.list", mount_list_folder, name);
  const auto text = paths.read_vendor_file(file, max_list_bytes);
  if (!text) return std::nullopt;
  return parse_mount_list(*text, file);
}

std::vector<std::string> expand_pattern(const std::string& pattern) {
  const std::size_t wildcard = pattern.find_first_of("*?[");
  if (wildcard == std::string::npos) return {pattern};
  const auto folder = real_path(parent_path(pattern.substr(0, wildcard + 1)));
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
  if (!folder || ::glob(pattern.c_str(), 0, nullptr, &found) != 0) return {};
  if (found.gl_pathc > max_list_paths) {
    throw Error("cannot mount " + quote(pattern),
                fmt::format("it matches more than {} paths", max_list_paths), "list their directory instead");
  }
  std::vector<std::string> matches;
  for (const char* match : std::span(found.gl_pathv, found.gl_pathc)) {
    const auto target = real_path(match);
    if (target && is_within(*target, *folder) && *target != *folder) matches.push_back(clean_path(match));
  }
  return matches;
}

}  // namespace vnpu
