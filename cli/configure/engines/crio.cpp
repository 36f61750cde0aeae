#include "cli/configure/engines/engine.hpp"
#include "cli/configure/engines/host.hpp"

namespace vnpu::configure {
namespace {

Installation inspect_crio(const std::string& config_file) {
  const Dialect dialect{Format::toml,
                        {"crio", "runtime", "runtimes"},
                        {"runtime_path"},
                        {"crio", "runtime", "default_runtime"}};
  if (!config_file.empty()) return {.layers = {read_layer(config_file, dialect)}, .units = {"crio"}};
  const std::vector<std::string> arguments = service_arguments("crio");
  Layers layers{read_layer(flag_value(arguments, "--config").value_or("/etc/crio/crio.conf"), dialect)};
  add_drop_in_folder(layers, flag_value(arguments, "--config-dir").value_or("/etc/crio/crio.conf.d"), "",
                     dialect);
  return {layers, arguments, {"crio"}};
}

// CRI-O replaces a runtime's table as a whole, so ours repeats what it inherits, such as conmon's path.
Json crio_entry(const Layers& layers, const Wish& wish) {
  Json entry = merged_entry(layers, runtime_name);
  if (!entry.is_object()) {
    entry = Json::object();
    for (const std::string& model : {merged_default(layers), std::string("runc"), std::string("crun")}) {
      const Json other = merged_entry(layers, model);
      if (!other.is_object() || text_member(other, "runtime_type") == "vm") continue;
      entry = other;
      for (const char* own : {"runtime_root", "platform_runtime_paths"}) entry.erase(own);
      break;
    }
  }
  entry.erase("inherit_default_runtime");
  entry["runtime_path"] = wish.program;
  if (text_member(entry, "runtime_type") != "pod") entry["runtime_type"] = "oci";
  return entry;
}

Proposal propose_crio(const Installation& crio, const Wish& wish) {
  return propose_entry(crio.layers, drop_in_or_main(crio.layers), crio_entry(crio.layers, wish), wish);
}

}  // namespace

const Engine crio_engine{"crio", "crio", inspect_crio, propose_crio};

}  // namespace vnpu::configure
