// k3s and RKE2 generate containerd's config.toml at each start. It is read here and never written.
#include "cli/configure/engines/containerd_files.hpp"
#include "cli/configure/engines/containerd_queries.hpp"
#include "cli/configure/host/host.hpp"
#include "cli/configure/host/unit_file.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

constexpr std::size_t template_layer = 1;

std::string k3s_data_directory(const std::string& unit) {
  const bool rke2 = unit.starts_with("rke2") ||
                    (!stat_path("/var/lib/rancher/k3s/agent") && stat_path("/var/lib/rancher/rke2/agent"));
  const std::string name = rke2 ? "rke2" : "k3s";
  const Service service = read_unit_file(unit);
  const std::string config =
      service.path({"config", "c"}).value_or(fmt::format("/etc/rancher/{}/config.yaml", name));
  for (const auto& named : {service.path({"data-dir", "d"}), yaml_value(text_or_nothing(config), "data-dir"),
                            service.variable("K3S_DATA_DIR")}) {
    if (named && !named->empty()) return clean_path(*named);
  }
  return "/var/lib/rancher/" + name;
}

// k3s prefers the version 3 template, but a new one would displace an existing older one.
Layer k3s_template(const std::string& folder, const Layer& generated) {
  const std::string older = folder + "/config.toml.tmpl";
  const std::string newer = folder + "/config-v3.toml.tmpl";
  Dialect dialect = generated.dialect;
  dialect.format = Format::toml_template;
  const bool use_newer = containerd_version(generated) >= 3 && (stat_path(newer) || !stat_path(older));
  return read_layer(use_newer ? newer : older, dialect);
}

Installation inspect_k3s(const std::string& config_file) {
  Installation k3s;
  for (const char* unit : {"k3s", "k3s-agent", "rke2-server", "rke2-agent"}) {
    if (!read_unit_file(unit).arguments.empty()) k3s.units.emplace_back(unit);
  }
  if (k3s.units.empty()) k3s.units.emplace_back("k3s");
  k3s.data_root = k3s_data_directory(k3s.units.front());
  const std::string folder =
      config_file.empty() ? k3s.data_root + "/agent/etc/containerd" : parent_path(config_file);
  const std::string generated = folder + "/config.toml";
  const auto reads_it = [&](const Service& daemon) { return daemon.path({"config", "c"}) == generated; };
  for (const std::string& unit : k3s.units) {
    if (!k3s.service.started)
      k3s.service = read_service({.unit = unit, .program = "containerd", .is_it = reads_it});
  }
  k3s.service.environment["PATH"] += fmt::format(":{0}/data/current/bin:{0}/bin", k3s.data_root);
  k3s.layers = read_containerd_files(read_layer(generated, {}));
  k3s.layers.front().read_only = true;
  k3s.layers.insert(k3s.layers.begin() + template_layer, k3s_template(folder, k3s.layers.front()));
  return k3s;
}

// TOML lets nobody open a table twice, and the template's hidden parts may have opened this one.
bool base_template_holds_default(const Layer& generated, const Layer& own) {
  const KeyPath table = parent_of(generated.dialect.runtimes);
  for (const auto& item : lookup(generated.document, table).items()) {
    if (!item.value().is_object() && item.value() != runtime_name &&
        lookup(own.document, below(table, {item.key()})).is_null()) {
      return true;
    }
  }
  return false;
}

std::optional<Error> template_obstacle(const Layer& generated, const Layer& own, const Goal& goal) {
  const std::string what = fmt::format("cannot edit {}", own.path);
  const std::string unquoted = replace_all(replace_all(own.text.value_or(""), "\"", ""), "'", "");
  if (own.entry().is_null() && contains(unquoted, "runtimes.ascend]")) {
    return Error(what, "it names the runtime 'ascend' in a comment or a conditional part",
                 "make the change by hand");
  }
  // k3s's own 'default-runtime' is no way out: it does not start with a name that it did not detect itself.
  if (goal.make_default && base_template_holds_default(generated, own)) {
    return Error(what, "the base template of this release owns the table that names the default runtime",
                 "leave out --default and give pods 'runtimeClassName: ascend', or upgrade to a release with "
                 "drop-ins");
  }
  return std::nullopt;
}

Proposal propose_k3s(const Installation& k3s, const Goal& goal) {
  const Layer& generated = k3s.layers.front();
  const std::size_t target = std::max(drop_in_or_main(k3s.layers), template_layer);
  // A value that the template computes is known only from the generated file, and stays where the template
  // has it.
  Layers models = k3s.layers;
  models.erase(models.begin() + template_layer);
  if (target == template_layer && k3s.layers[target].entry().is_object()) models = {k3s.layers[target]};
  Proposal proposal = propose_entry(k3s.layers, target, containerd_entry(models, goal, false), goal);
  proposal.edits.front().first_lines = fmt::format("version = {}\n", drop_in_version(k3s.layers));
  proposal.refusal = containerd_obstacle(k3s.layers, goal);
  proposal.has_snippet = !generated.problem;
  if (!generated.text && !generated.problem) {
    proposal.refusal = Error("cannot configure k3s", fmt::format("{} does not exist", generated.path),
                             "start k3s or RKE2 once, or name that file with --config-file");
  }
  if (target != template_layer) return proposal;
  proposal.edits.front().first_lines = "{{ template \"base\" . }}\n";
  if (!k3s.layers[target].text) {
    proposal.notes.emplace_back(
        "extending the base template needs a k3s or RKE2 release of September 2023 or later");
  }
  if (!proposal.refusal) proposal.refusal = template_obstacle(generated, k3s.layers[target], goal);
  return proposal;
}

}  // namespace

const Engine k3s_engine{"k3s", "k3s", inspect_k3s, propose_k3s, cannot_be_asked, ask_cri};

}  // namespace vnpu::configure
