#include "cli/configure/engines/containerd_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <deque>
#include <set>

#include "cli/configure/host/host.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

constexpr std::size_t max_imported_files = 256;
constexpr const char* runc_shim_type = "io.containerd.runc.v2";

std::set<std::string> files_of_import(const std::string& pattern, bool with_our_drop_in) {
  if (!contains(pattern, "*")) return {pattern};
  std::set<std::string> files = files_matching(pattern);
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

bool has_old_systemd_switch(const Layer& file) {
  return lookup(file.document, below(parent_of(parent_of(file.dialect.runtimes)), {"systemd_cgroup"})) ==
         true;
}

void pass_annotations(Json& list) {
  if (!list.is_array()) list = Json::array();
  for (const char* pattern : {"vnpu.ascend/*", "huawei.com/*", "hami.io/*", "scheduling.koordinator.sh/*"}) {
    if (std::find(list.begin(), list.end(), Json(pattern)) == list.end()) list.push_back(pattern);
  }
}

}  // namespace

std::optional<int> containerd_version(const Layer& file) {
  const Json& version = member(file.document, "version");
  if (!version.is_number_integer()) return std::nullopt;
  return static_cast<int>(std::clamp<std::uint64_t>(version.get<std::uint64_t>(), 1, 999));
}

Dialect containerd_dialect(int version) {
  const char* long_name = version == 2 ? cri_plugin : cri_runtime_plugin;
  const KeyPath table{"plugins", version == 1 ? "cri" : long_name, "containerd"};
  return {Format::toml,
          below(table, {"runtimes"}),
          {"options", "BinaryName"},
          below(table, {"default_runtime_name"})};
}

Layers read_containerd_files(Layer main) {
  // Every containerd since 1.3 reads version 2, so a new file gets that.
  const int main_version = containerd_version(main).value_or(main.text ? 1 : 2);
  Layers layers{std::move(main)};
  std::deque<std::string> pending;
  queue_imports(layers.front(), main_version, pending);
  for (; !pending.empty(); pending.pop_front()) {
    if (std::ranges::find(layers, pending.front(), &Layer::path) != layers.end()) continue;
    if (layers.size() > max_imported_files) {
      throw Error(fmt::format("cannot read {}", layers.front().path),
                  fmt::format("it imports more than {} files", max_imported_files), "narrow its 'imports'");
    }
    layers.push_back(read_layer(pending.front(), {}));
    queue_imports(layers.back(), main_version, pending);
  }
  for (Layer& file : layers) {
    const bool is_new_drop_in = is_our_drop_in(file) && !file.text;
    file.dialect = containerd_dialect(is_new_drop_in ? drop_in_version(layers)
                                                     : containerd_version(file).value_or(main_version));
  }
  return layers;
}

int drop_in_version(const Layers& layers) {
  int version = 3;
  for (const Layer& file : layers) version = containerd_version(file).value_or(version);
  return std::max(version, 2);
}

bool disables_cri(const Layer& file) {
  const Json& names = member(file.document, "disabled_plugins");
  return std::any_of(names.begin(), names.end(),
                     [](const Json& name) { return name == "cri" || name == cri_plugin; });
}

Json containerd_entry(const Layers& layers, const Goal& goal, bool systemd_cgroup) {
  Json entry = inherited_handler(layers);
  const KeyPath systemd{"options", "SystemdCgroup"};
  if (entry.is_null()) {
    assign(entry, {systemd, systemd_cgroup || std::ranges::any_of(layers, has_old_systemd_switch)});
  } else if (goal.effective && merged_entry(layers, runtime_name).is_null()) {
    // Releases of containerd combine imported files in different ways, so its own answer counts.
    const Json model = inherited_handler({*goal.effective});
    const bool in_effect = lookup(model, systemd) == true;
    if (!model.is_null() && in_effect != (lookup(entry, systemd) == true))
      assign(entry, {systemd, in_effect});
  }
  if (text_member(entry, "runtime_type").empty()) entry["runtime_type"] = runc_shim_type;
  assign(entry, {{"options", "BinaryName"}, goal.program});
  pass_annotations(entry["pod_annotations"]);
  pass_annotations(entry["container_annotations"]);
  return entry;
}

std::optional<Error> containerd_obstacle(const Layers& layers, const Goal& goal) {
  for (const Layer& file : layers) {
    const std::string what = fmt::format("cannot edit {}", file.path);
    if (const auto version = containerd_version(file); version > newest_containerd_version) {
      return Error(
          what,
          fmt::format("it has version {}, and the newest known is {}", *version, newest_containerd_version),
          "make the change by hand, checking the table's name in containerd's manual");
    }
    const KeyPath old_default = below(parent_of(file.dialect.runtimes), {"default_runtime", "runtime_type"});
    if (goal.make_default && !lookup_text(file.document, old_default).empty()) {
      return Error(what, "its old table 'default_runtime' overrides 'default_runtime_name'",
                   "move that table under 'runtimes', or leave out --default");
    }
    if (goal.make_default && has_old_systemd_switch(file)) {
      return Error(
          what,
          "with its old setting 'systemd_cgroup', the CRI loads only if the default runtime has the old shim",
          "replace it with 'SystemdCgroup' in the options of 'io.containerd.runc.v2' runtimes, or leave out "
          "--default");
    }
  }
  return std::nullopt;
}

}  // namespace vnpu::configure
