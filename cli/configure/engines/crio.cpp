#include "cli/configure/engines/engine.hpp"
#include "cli/configure/host/host.hpp"

namespace vnpu::configure {
namespace {

Installation inspect_crio(const std::string& config_file) {
  const Dialect dialect{Format::toml,
                        {"crio", "runtime", "runtimes"},
                        {"runtime_path"},
                        {"crio", "runtime", "default_runtime"}};
  Installation crio{.service = read_service({"crio", "crio"}), .units = {"crio"}};
  const auto named = [&](std::initializer_list<std::string_view> flags, const char* variable,
                         const char* usual) {
    return crio.service.path(flags).value_or(crio.service.variable(variable).value_or(usual));
  };
  const std::string file = named({"config", "c"}, "CONTAINER_CONFIG", "/etc/crio/crio.conf");
  const std::string directory = named({"config-dir", "d"}, "CONTAINER_CONFIG_DIR", "/etc/crio/crio.conf.d");
  const bool with_drop_ins = config_file.empty() && !directory.empty();
  if (!with_drop_ins || (!file.empty() && file != "/dev/null"))
    crio.layers = {read_main_file(crio, config_file, file, dialect)};
  if (with_drop_ins) add_drop_in_folder(crio.layers, directory, "", dialect);
  return crio;
}

// CRI-O replaces a runtime's table as a whole, so ours repeats what it inherits, such as conmon's path.
Json crio_entry(const Layers& layers, const Goal& goal) {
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
  entry["runtime_path"] = goal.program;
  // CRI-O does not start if a handler has no conmon, and its own packages keep conmon outside PATH.
  constexpr const char* packaged_conmon = "/usr/libexec/crio/conmon";
  if (!entry.contains("monitor_path") && !has_program("conmon") && has_program(packaged_conmon))
    entry["monitor_path"] = packaged_conmon;
  if (text_member(entry, "runtime_type") != "pod") entry["runtime_type"] = "oci";
  return entry;
}

Proposal propose_crio(const Installation& crio, const Goal& goal) {
  return propose_entry(crio.layers, drop_in_or_main(crio.layers), crio_entry(crio.layers, goal), goal);
}

}  // namespace

const Engine crio_engine{"crio", "crio", inspect_crio, propose_crio};

}  // namespace vnpu::configure
