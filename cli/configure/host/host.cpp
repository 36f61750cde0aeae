#include "cli/configure/host/host.hpp"

#include <glob.h>
#include <unistd.h>
#include <yaml.h>

#include <cstdlib>
#include <memory>
#include <span>

#include "cli/configure/host/service.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/runtime/find_program.hpp"

namespace vnpu::configure {
namespace {

std::optional<std::string> user_folder(const char* variable, const char* under_home) {
  if (::geteuid() == 0) return std::nullopt;
  if (const char* folder = std::getenv(variable); folder != nullptr && *folder == '/') return folder;
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home != '/') return std::nullopt;
  return fmt::format("{}/{}", home, under_home);
}

}  // namespace

bool has_program(std::string_view name) { return !find_program(name).empty(); }

std::optional<std::string> user_config_folder() { return user_folder("XDG_CONFIG_HOME", ".config"); }

std::optional<std::string> user_state_folder() { return user_folder("XDG_STATE_HOME", ".local/state"); }

std::string text_or_nothing(const std::string& path) {
  try {
    return read_file(path, std::size_t{1} << 20).value_or("");
  } catch (const Error&) {
    return "";
  }
}

std::set<std::string> files_matching(const std::string& pattern) {
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, ::globfree);
  std::set<std::string> files;
  if (::glob(pattern.c_str(), GLOB_PERIOD, nullptr, &matches) != 0) return files;
  for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (base_name(path) != "." && base_name(path) != "..") files.insert(path);
  }
  return files;
}

std::optional<std::string> yaml_value(const std::string& text, std::string_view key) {
  yaml_parser_t parser;
  yaml_document_t document;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.c_str()), text.size());
  const bool loaded = yaml_parser_load(&parser, &document) != 0;
  yaml_parser_delete(&parser);
  if (!loaded) return std::nullopt;
  const std::unique_ptr<yaml_document_t, void (*)(yaml_document_t*)> owner(&document, yaml_document_delete);
  const auto scalar = [&](int index) -> std::optional<std::string> {
    const yaml_node_t* node = yaml_document_get_node(&document, index);
    if (node->type != YAML_SCALAR_NODE) return std::nullopt;
    return reinterpret_cast<const char*>(node->data.scalar.value);
  };
  const yaml_node_t* root = yaml_document_get_root_node(&document);
  if (root == nullptr || root->type != YAML_MAPPING_NODE) return std::nullopt;
  for (const yaml_node_pair_t& pair :
       std::span(root->data.mapping.pairs.start, root->data.mapping.pairs.top)) {
    if (scalar(pair.key) == key) return scalar(pair.value);
  }
  return std::nullopt;
}

std::optional<bool> kubelet_uses_systemd() {
  const Service kubelet = read_service({.unit = "kubelet", .program = "kubelet"});
  if (const auto driver = kubelet.flag({"cgroup-driver"})) return *driver == "systemd";
  const std::string config =
      text_or_nothing(kubelet.path({"config"}).value_or("/var/lib/kubelet/config.yaml"));
  if (config.empty()) return std::nullopt;
  // The kubelet's own default is cgroupfs.
  return yaml_value(config, "cgroupDriver") == "systemd";
}

}  // namespace vnpu::configure
