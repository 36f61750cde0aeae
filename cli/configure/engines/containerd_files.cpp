#include "cli/configure/engines/containerd_files.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <set>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

constexpr std::size_t max_imported_files = 256;
constexpr const char* runc_shim_type = "io.containerd.runc.v2";

std::set<std::string> files_of_import(const std::string& pattern, bool with_our_drop_in) {
  if (!contains(pattern, "*")) return {pattern};
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, ::globfree);
  std::set<std::string> files;
  if (::glob(pattern.c_str(), GLOB_PERIOD, nullptr, &matches) == 0) {
    for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) {
      if (base_name(path) != "." && base_name(path) != "..") files.insert(path);
    }
  }
  const std::string ours = fmt::format("{}/{}.toml", parent_path(pattern), drop_in_stem);
  if (with_our_drop_in && !contains(ours, "*") &&
      ::fnmatch(pattern.c_str(), ours.c_str(), FNM_PATHNAME) == 0) {
    files.insert(ours);
  }
  return files;
}

void queue_imports(const Layer& file, int main_version, std::deque<std::string>& pending) {
  for (const Json& item : member(file.document, "imports")) {
    if (!item.is_string() || pending.size() > max_imported_files) continue;
    const auto name = item.get<std::string>();
    const std::string pattern =
        clean_path(name.starts_with('/') ? name : fmt::format("{}/{}", parent_path(file.path), name));
    for (const std::string& path : files_of_import(pattern, main_version >= 3)) pending.push_back(path);
  }
}

// Only the runc shim takes a program's name, so a default such as Kata is no model.
Json inherited_handler(const Layers& layers) {
  for (const std::string& name : {std::string(runtime_name), merged_default(layers), std::string("runc")}) {
    Json entry = merged_entry(layers, name);
    const std::string type = text_member(entry, "runtime_type");
    if (entry.is_object() && (type.empty() || type.starts_with("io.containerd.runc."))) return entry;
  }
  return nullptr;
}

void pass_annotations(Json& list) {
  if (!list.is_array()) list = Json::array();
  for (const char* pattern : {"vnpu.ascend/*", "huawei.com/*", "hami.io/*", "scheduling.koordinator.sh/*"}) {
    if (std::find(list.begin(), list.end(), Json(pattern)) == list.end()) list.push_back(pattern);
  }
}

}  // namespace

std::optional<int> containerd_version(const Layer& file) {
  const auto bounded = [](std::uint64_t version) {
    return static_cast<int>(std::clamp<std::uint64_t>(version, 1, 999));
  };
  const Json& version = member(file.document, "version");
  if (version.is_number_integer()) return bounded(version.get<std::uint64_t>());
  if (!file.problem || !file.text) return std::nullopt;
  for (const std::string_view line : content_lines(*file.text)) {
    const auto words = split(line, " \t=#");
    if (words.size() > 1 && words[0] == "version") return bounded(parse_unsigned(words[1]).value_or(2));
  }
  return std::nullopt;
}

Dialect containerd_dialect(int version) {
  const char* long_name = version == 2 ? "io.containerd.grpc.v1.cri" : "io.containerd.cri.v1.runtime";
  const KeyPath table{"plugins", version == 1 ? "cri" : long_name, "containerd"};
  return {Format::toml,
          below(table, {"runtimes"}),
          {"options", "BinaryName"},
          below(table, {"default_runtime_name"})};
}

Layers read_containerd_files(const std::string& path) {
  Layers layers;
  int main_version = 1;
  for (std::deque<std::string> pending{path}; !pending.empty(); pending.pop_front()) {
    if (std::ranges::find(layers, pending.front(), &Layer::path) != layers.end()) continue;
    if (layers.size() > max_imported_files) {
      throw Error(fmt::format("cannot read {}", path),
                  fmt::format("it imports more than {} files", max_imported_files), "narrow its 'imports'");
    }
    Layer file = read_layer(pending.front(), {});
    // Every containerd since 1.3 reads version 2, so a new file gets that.
    if (layers.empty()) main_version = containerd_version(file).value_or(file.text ? 1 : 2);
    file.dialect = containerd_dialect(containerd_version(file).value_or(main_version));
    queue_imports(file, main_version, pending);
    layers.push_back(std::move(file));
  }
  return layers;
}

Json containerd_entry(const Layers& layers, const Wish& wish, bool systemd_cgroup) {
  Json entry = inherited_handler(layers);
  if (entry.is_null()) assign(entry, {{"options", "SystemdCgroup"}, systemd_cgroup});
  if (text_member(entry, "runtime_type").empty()) entry["runtime_type"] = runc_shim_type;
  assign(entry, {{"options", "BinaryName"}, wish.program});
  pass_annotations(entry["pod_annotations"]);
  pass_annotations(entry["container_annotations"]);
  return entry;
}

std::optional<Error> containerd_obstacle(const Layers& layers, const Wish& wish) {
  for (const Layer& file : layers) {
    const std::string what = fmt::format("cannot edit {}", file.path);
    if (const auto version = containerd_version(file); version > newest_containerd_version) {
      return Error(
          what,
          fmt::format("it has version {}, and the newest known is {}", *version, newest_containerd_version),
          "make the change by hand, checking the table's name in containerd's manual");
    }
    const KeyPath old_default = below(parent_of(file.dialect.runtimes), {"default_runtime", "runtime_type"});
    if (wish.make_default && !lookup_text(file.document, old_default).empty()) {
      return Error(what, "its old table 'default_runtime' overrides 'default_runtime_name'",
                   "move that table under 'runtimes', or leave out --default");
    }
  }
  return std::nullopt;
}

}  // namespace vnpu::configure
