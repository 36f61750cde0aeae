#include <algorithm>
#include <map>

#include "cli/configure/engines/containerd_files.hpp"
#include "cli/configure/engines/containerd_queries.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

// The pattern that makes containerd read our drop-in, and no other that it does not read today.
std::string drop_in_pattern(const std::string& main_file) {
  const std::string folder = parent_path(main_file) + "/conf.d";
  const bool others = std::ranges::any_of(list_directory(folder), [](const std::string& name) {
    return name.ends_with(".toml") && !name.starts_with(drop_in_stem);
  });
  return fmt::format("{}/{}*.toml", folder, others ? drop_in_stem : "");
}

// Docker, k3s and RKE2 each start a containerd of their own, with a file that they generate.
bool is_standalone(const Service& daemon) {
  const std::string file = daemon.path({"config", "c"}).value_or("");
  return !file.ends_with("/containerd/containerd.toml") &&
         !file.ends_with("/agent/etc/containerd/config.toml");
}

Installation inspect_containerd(const std::string& config_file) {
  Installation containerd{
      .service = read_service({.unit = "containerd", .program = "containerd", .is_it = is_standalone}),
      .units = {"containerd"}};
  const std::string usual = containerd.service.path({"config", "c"}).value_or("/etc/containerd/config.toml");
  containerd.layers = read_containerd_files(read_main_file(containerd, config_file, usual, {}));
  const std::string root = text_member(containerd.layers.front().document, "root");
  containerd.data_root =
      containerd.service.path({"root"}).value_or(root.empty() ? "/var/lib/containerd" : root);
  return containerd;
}

// containerd 2 ignores the plugin tables of a version 1 file. These settings raise a file that has no such
// table to version 2, which spells plugins in full. There are none for any other file.
std::vector<Setting> raise_to_version_2(const Layers& layers) {
  static const std::map<Json, std::string> plugin_types{
      {"cri", "grpc"},           {"opt", "internal"},          {"restart", "internal"},
      {"aufs", "snapshotter"},   {"btrfs", "snapshotter"},     {"devmapper", "snapshotter"},
      {"native", "snapshotter"}, {"overlayfs", "snapshotter"}, {"zfs", "snapshotter"}};
  const Layer& main = layers.front();
  const auto has_tables = [](const Layer& file) { return !member(file.document, "plugins").empty(); };
  if (!main.text || containerd_version(main) > 1 || std::ranges::any_of(layers, has_tables)) return {};
  std::vector<Setting> settings{{{"version"}, 2}};
  for (const char* key : {"disabled_plugins", "required_plugins"}) {
    Json names = member(main.document, key);
    for (Json& name : names) {
      const auto type = plugin_types.find(name);
      if (type == plugin_types.end()) return {};
      name = fmt::format("io.containerd.{}.v1.{}", type->second, name.get<std::string>());
    }
    settings.push_back({{key}, names});
  }
  return settings;
}

// Before 2.0 the last file with a CRI section replaces that whole section, so only that file counts.
std::size_t owner_of_cri_section(const Layers& layers) {
  const auto has_section = [](const Layer& file) {
    return !lookup(file.document, parent_of(parent_of(file.dialect.runtimes))).is_null();
  };
  std::size_t index = layers.size() - 1;
  while (index > 0 && !has_section(layers[index])) --index;
  return index;
}

Proposal propose_in_place(Layers layers, const Goal& goal) {
  const std::vector<Setting> raising = raise_to_version_2(layers);
  if (!raising.empty()) layers.front().dialect = containerd_dialect(2);
  const std::size_t target = owner_of_cri_section(layers);
  const Layer& file = layers[target];
  const bool has_runtimes = !lookup(file.document, file.dialect.runtimes).empty();
  const bool has_model = !file.entry().is_null() ||
                         !file.entry(file.default_name().empty() ? "runc" : file.default_name()).is_null();
  const bool systemd = goal.kubelet_uses_systemd.value_or(false);
  Proposal proposal =
      propose_entry(layers, target, containerd_entry(has_model ? Layers{file} : layers, goal, systemd), goal);
  LayerEdit& edit = proposal.edits.front();
  edit.first_lines = "version = 2\n";
  edit.settings.insert(edit.settings.begin(), raising.begin(), raising.end());
  if (has_runtimes) return proposal;
  // The first runtime in a file displaces the built-in runc, without which the CRI does not start.
  Json runc = Json::object({{"runtime_type", "io.containerd.runc.v2"}});
  if (!file.text) runc["options"]["SystemdCgroup"] = systemd;
  if (!file.text && systemd) {
    proposal.notes.emplace_back(
        "the new file gives runc the kubelet's cgroup driver, systemd, without which pods crash");
    if (goal.effective)
      proposal.side_effects = {
          {below(goal.effective->dialect.entry("runc"), {"options", "SystemdCgroup"}), true}};
  }
  edit.settings.insert(edit.settings.end() - 1, {file.dialect.entry("runc"), runc});
  return proposal;
}

Proposal propose_drop_in(Layers layers, const Goal& goal) {
  const Layer main = layers.front();
  const bool imported = drop_in_or_main(layers) != 0;
  if (!imported) {
    layers.push_back(read_layer(fmt::format("{}/conf.d/{}.toml", parent_path(main.path), drop_in_stem),
                                containerd_dialect(drop_in_version(layers))));
  }
  const Json entry = containerd_entry(layers, goal, goal.kubelet_uses_systemd.value_or(false));
  Proposal proposal = propose_entry(layers, drop_in_or_main(layers), entry, goal);
  proposal.edits.front().first_lines = fmt::format("version = {}\n", drop_in_version(layers));
  if (!imported) {
    Json imports =
        member(main.document, "imports").is_array() ? member(main.document, "imports") : Json::array();
    imports.push_back(drop_in_pattern(main.path));
    proposal.edits.push_back({main, {{{"imports"}, imports}}});
  }
  return proposal;
}

bool lacks_its_version(const Layer& main) {
  return !containerd_version(main) && !lookup(main.document, {"plugins", cri_plugin}).is_null();
}

std::optional<Error> belongs_elsewhere(const Layer& main) {
  const std::string text = main.text.value_or("");
  const std::string what = fmt::format("cannot edit {}", main.path);
  if (contains(text, "k0s_managed=true")) {
    return Error(what, "k0s writes it anew at each start",
                 "put the snippet in /etc/k0s/containerd.d/ascend.toml");
  }
  if (main.path.ends_with("/agent/etc/containerd/config.toml")) {
    return Error(what, "k3s and RKE2 write it anew at each start", "run 'vnpuctl configure k3s'");
  }
  if (lacks_its_version(main)) {
    return Error(what, "it has no 'version', so containerd 1.x ignores its table 'io.containerd.grpc.v1.cri'",
                 "check that table, then put 'version = 2' on the first line");
  }
  return std::nullopt;
}

std::vector<std::string> containerd_notes(const Layers& layers, const Goal& goal, const Json& entry) {
  std::vector<std::string> notes;
  for (const Layer& file : layers) {
    if (disables_cri(file)) {
      notes.push_back(
          fmt::format("{} disables the CRI, and that stays so; Kubernetes needs it taken out of "
                      "'disabled_plugins', and Docker needs 'vnpuctl configure docker'",
                      file.path));
    }
  }
  if (lookup_text(entry, {"base_runtime_spec"}) == "/etc/containerd/cri-base.json") {
    notes.emplace_back(
        "if Kubespray wrote this configuration, its next run undoes the change; add the runtime to "
        "its 'containerd_additional_runtimes' too");
  }
  const bool systemd = lookup(entry, {"options", "SystemdCgroup"}) == true;
  if (goal.kubelet_uses_systemd.value_or(systemd) != systemd) {
    notes.push_back(
        fmt::format("SystemdCgroup is {} as for the other runtimes, but the kubelet's cgroup driver "
                    "is {}; pods crash until they agree",
                    systemd, systemd ? "cgroupfs" : "systemd"));
  }
  if (stat_path("/var/lib/rancher/k3s/agent") || stat_path("/var/lib/rancher/rke2/agent")) {
    notes.emplace_back(
        "k3s and RKE2 have a containerd of their own; for that one run 'vnpuctl configure k3s'");
  }
  return notes;
}

Proposal propose_containerd(const Installation& containerd, const Goal& goal) {
  Layers layers = containerd.layers;
  // Such a file is refused, and the snippet must fit it once it has its version.
  if (lacks_its_version(layers.front())) layers.front().dialect = containerd_dialect(2);
  // Only containerd 2 reads version 3, and it merges imports key by key.
  const bool merges = containerd_version(layers.front()) >= 3;
  Proposal proposal = merges ? propose_drop_in(layers, goal) : propose_in_place(layers, goal);
  proposal.notes =
      below(proposal.notes, containerd_notes(layers, goal, proposal.edits.front().settings.back().value));
  // The names of the tables depend on the version, which a broken file does not tell.
  proposal.has_snippet = !layers.front().problem;
  proposal.refusal = belongs_elsewhere(layers.front());
  if (!proposal.refusal) proposal.refusal = containerd_obstacle(layers, goal);
  return proposal;
}

}  // namespace

const Engine containerd_engine{"containerd",       "containerd",    inspect_containerd,
                               propose_containerd, dump_containerd, ask_cri};

}  // namespace vnpu::configure
