#include <algorithm>

#include "cli/configure/engines/containerd_files.hpp"
#include "cli/configure/engines/host.hpp"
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

Installation inspect_containerd(const std::string& config_file) {
  const std::vector<std::string> arguments = service_arguments("containerd");
  const auto named = flag_value(arguments, "--config");
  const std::string usual =
      named.value_or(flag_value(arguments, "-c").value_or("/etc/containerd/config.toml"));
  return {read_containerd_files(config_file.empty() ? usual : config_file), arguments, {"containerd"}};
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

Proposal propose_in_place(const Layers& layers, const Wish& wish) {
  const std::size_t target = owner_of_cri_section(layers);
  const Layer& file = layers[target];
  const bool is_new = !file.text && !file.problem;
  // Of a broken file there is only the text to go by, and the snippet has to fit it once it is mended.
  const std::string broken = file.problem ? replace_all(file.text.value_or(""), " ", "") : "";
  const bool has_runtimes =
      !lookup(file.document, file.dialect.runtimes).empty() || contains(broken, ".runtimes");
  const bool systemd = contains(broken, "SystemdCgroup=true") ||
                       wish.kubelet_uses_systemd.value_or(is_new && wish.host_runs_systemd);
  const Json entry = containerd_entry(has_runtimes ? Layers{file} : layers, wish, systemd);
  Proposal proposal = propose_entry(layers, target, entry, wish);
  LayerEdit& edit = proposal.edits.front();
  if (is_new) edit.first_lines = "version = 2\n";
  // The first runtime in a file displaces the built-in runc, without which the CRI does not start.
  if (!has_runtimes) {
    Json runc = Json::object({{"runtime_type", "io.containerd.runc.v2"}});
    if (is_new) runc["options"]["SystemdCgroup"] = systemd;
    edit.settings.insert(edit.settings.end() - 1, {file.dialect.entry("runc"), runc});
  }
  return proposal;
}

Proposal propose_drop_in(Layers layers, const Wish& wish) {
  const Layer main = layers.front();
  const bool imported = drop_in_or_main(layers) != 0;
  if (!imported) {
    layers.push_back(
        read_layer(fmt::format("{}/conf.d/{}.toml", parent_path(main.path), drop_in_stem), main.dialect));
  }
  const Json entry = containerd_entry(layers, wish, wish.kubelet_uses_systemd.value_or(false));
  Proposal proposal = propose_entry(layers, drop_in_or_main(layers), entry, wish);
  proposal.edits.front().first_lines = fmt::format("version = {}\n", containerd_version(main).value_or(3));
  if (!imported) {
    Json imports =
        member(main.document, "imports").is_array() ? member(main.document, "imports") : Json::array();
    imports.push_back(drop_in_pattern(main.path));
    proposal.edits.push_back({main, {{{"imports"}, imports}}});
  }
  return proposal;
}

bool lacks_its_version(const Layer& main) {
  return !containerd_version(main) &&
         !lookup(main.document, {"plugins", "io.containerd.grpc.v1.cri"}).is_null();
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

std::vector<std::string> containerd_notes(const Layers& layers, const Wish& wish, const Json& entry) {
  std::vector<std::string> notes;
  for (const Layer& file : layers) {
    for (const Json& plugin : member(file.document, "disabled_plugins")) {
      if (plugin != "cri" && plugin != "io.containerd.grpc.v1.cri") continue;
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
  if (wish.kubelet_uses_systemd.value_or(systemd) != systemd) {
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

Proposal propose_containerd(const Installation& containerd, const Wish& wish) {
  Layers layers = containerd.layers;
  // For the snippet, which is pasted once the file has its version.
  if (lacks_its_version(layers.front())) layers.front().dialect = containerd_dialect(2);
  // Only containerd 2 reads version 3, and it merges imports key by key.
  const bool merges = containerd_version(layers.front()) >= 3;
  Proposal proposal = merges ? propose_drop_in(layers, wish) : propose_in_place(layers, wish);
  proposal.notes = containerd_notes(layers, wish, proposal.edits.front().settings.back().value);
  proposal.refusal = belongs_elsewhere(layers.front());
  if (!proposal.refusal) proposal.refusal = containerd_obstacle(layers, wish);
  return proposal;
}

}  // namespace

const Engine containerd_engine{"containerd", "containerd", inspect_containerd, propose_containerd};

}  // namespace vnpu::configure
