#include "cli/configure/engines/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

// Weakest first.
constexpr std::array unit_folders{"/lib/systemd/system", "/usr/lib/systemd/system",
                                  "/usr/local/lib/systemd/system", "/run/systemd/system",
                                  "/etc/systemd/system"};

// Sorted backwards, so that $OPTIONS_EXTRA is expanded before $OPTIONS.
using Variables = std::map<std::string, std::string, std::greater<>>;

// These files only inform: a masked unit, or one that is closed to this user, says nothing.
std::string text_or_nothing(const std::string& path) {
  try {
    return read_file(path, std::size_t{1} << 20).value_or("");
  } catch (const Error&) {
    return "";
  }
}

std::optional<std::string> user_folder(const char* variable, const char* under_home) {
  if (::geteuid() == 0) return std::nullopt;
  if (const char* folder = std::getenv(variable); folder != nullptr && *folder == '/') return folder;
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home != '/') return std::nullopt;
  return fmt::format("{}/{}", home, under_home);
}

std::string service_text(const std::string& name) {
  std::string unit;
  std::map<std::string, std::string> drop_ins;
  for (const char* folder : unit_folders) {
    const std::string path = fmt::format("{}/{}.service", folder, name);
    if (stat_path(path)) unit = path;
    for (const std::string& file : list_directory(path + ".d")) {
      if (file.ends_with(".conf")) drop_ins[file] = fmt::format("{}.d/{}", path, file);
    }
  }
  std::string text = text_or_nothing(unit);
  for (const auto& [file, path] : drop_ins) text.append("\n").append(text_or_nothing(path));
  return text;
}

// Lines without comments, with continuations joined.
std::vector<std::string> logical_lines(const std::string& text) {
  std::vector<std::string> lines;
  for (const std::string_view line : content_lines(text)) {
    if (lines.empty() || !lines.back().ends_with('\\')) lines.emplace_back();
    if (!lines.back().empty()) lines.back().back() = ' ';
    lines.back() += trim(line);
  }
  return lines;
}

std::vector<std::string> quoted_words(std::string_view text) {
  std::vector<std::string> words(1);
  char open_quote = 0;
  for (const char c : text) {
    if (c == open_quote || (open_quote == 0 && (c == '"' || c == '\''))) {
      open_quote = open_quote == 0 ? c : '\0';
    } else if (open_quote == 0 && (c == ' ' || c == '\t')) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

void set_variable(Variables& variables, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) return;
  variables[std::string(trim(assignment.substr(0, equals)))] =
      join(quoted_words(assignment.substr(equals + 1)), " ");
}

std::string expand_variables(std::string command, const Variables& variables) {
  for (const auto& [name, value] : variables) {
    command = replace_all(std::move(command), fmt::format("${{{}}}", name), value);
    command = replace_all(std::move(command), "$" + name, value);
  }
  return command;
}

}  // namespace

bool has_program(std::string_view name) {
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:{}", path != nullptr ? path : "", standard_path);
  return std::ranges::any_of(split(folders, ":"), [&](std::string_view folder) {
    return ::access(fmt::format("{}/{}", folder, name).c_str(), X_OK) == 0;
  });
}

std::optional<std::string> user_config_folder() { return user_folder("XDG_CONFIG_HOME", ".config"); }

std::optional<std::string> user_state_folder() { return user_folder("XDG_STATE_HOME", ".local/state"); }

bool has_service(const std::string& name) {
  return std::ranges::any_of(unit_folders, [&](const char* folder) {
    return stat_path(fmt::format("{}/{}.service", folder, name)).has_value();
  });
}

std::vector<std::string> service_arguments(const std::string& name) {
  std::string command;
  Variables variables;
  for (const std::string& line : logical_lines(service_text(name))) {
    const std::string_view key = trim(std::string_view(line).substr(0, line.find('=')));
    const std::string value(trim(std::string_view(line).substr(line.find('=') + 1)));
    if (key == "ExecStart") command = value;
    if (key == "Environment") {
      for (const std::string& word : quoted_words(value)) set_variable(variables, word);
    }
    if (key == "EnvironmentFile") {
      const std::string file = text_or_nothing(value.substr(value.starts_with('-') ? 1 : 0));
      for (const std::string& assignment : logical_lines(file)) set_variable(variables, assignment);
    }
  }
  return quoted_words(expand_variables(command, variables));
}

std::optional<std::string> flag_value(const std::vector<std::string>& words, std::string_view flag) {
  std::optional<std::string> value;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] == flag && index + 1 < words.size()) value = words[index + 1];
    if (words[index].starts_with(fmt::format("{}=", flag))) value = words[index].substr(flag.size() + 1);
  }
  return value;
}

bool host_runs_systemd() { return stat_path("/run/systemd/system").has_value(); }

std::optional<bool> kubelet_uses_systemd() {
  const std::vector<std::string> arguments = service_arguments("kubelet");
  if (const auto driver = flag_value(arguments, "--cgroup-driver")) return *driver == "systemd";
  const std::string config =
      text_or_nothing(flag_value(arguments, "--config").value_or("/var/lib/kubelet/config.yaml"));
  if (config.empty()) return std::nullopt;
  // The file is YAML or JSON, and the kubelet's own default is cgroupfs.
  const std::string lines = join(logical_lines(config), " ");
  const std::vector<std::string_view> words = split(lines, " \t:,{}\"'");
  return std::ranges::adjacent_find(words, [](std::string_view key, std::string_view value) {
           return key == "cgroupDriver" && value == "systemd";
         }) != words.end();
}

}  // namespace vnpu::configure
