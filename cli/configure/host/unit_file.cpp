#include "cli/configure/host/unit_file.hpp"

#include "cli/configure/host/host.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

// The lines without comments, with continued ones joined.
std::vector<std::string> logical_lines(const std::string& text) {
  std::vector<std::string> lines;
  for (const std::string_view line : content_lines(text)) {
    if (line.starts_with(';')) continue;
    if (lines.empty() || !lines.back().ends_with('\\')) lines.emplace_back();
    if (!lines.back().empty()) lines.back().back() = ' ';
    lines.back() += line;
  }
  return lines;
}

std::vector<std::string> quoted_words(std::string_view text) {
  std::vector<std::string> words;
  char open_quote = 0;
  bool in_word = false;
  for (const char c : text) {
    const bool separates = open_quote == 0 && (c == ' ' || c == '\t');
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (c == open_quote || (open_quote == 0 && (c == '"' || c == '\''))) {
      open_quote = open_quote == 0 ? c : '\0';
    } else if (in_word) {
      words.back() += c;
    }
  }
  return words;
}

// systemd splits a word that is $NAME into further words, and leaves ${NAME} inside its word.
void add_expanded(Service& service, std::string word) {
  if (word.starts_with('$') && !word.starts_with("${")) {
    for (const std::string& part : quoted_words(service.variable(word.substr(1)).value_or("")))
      service.arguments.push_back(part);
    return;
  }
  for (std::size_t at = 0, end = 0; (end = word.find('}', at = word.find("${", at))) != std::string::npos;) {
    const std::string value = service.variable(word.substr(at + 2, end - at - 2)).value_or("");
    word.replace(at, end + 1 - at, value);
    at += value.size();
  }
  service.arguments.push_back(word);
}

// These are the specifiers that name directories, as systemd sets them for a system service.
std::string with_specifiers_expanded(std::string text) {
  for (const auto& [specifier, directory] :
       {std::pair("%E", "/etc"), {"%t", "/run"}, {"%S", "/var/lib"}, {"%h", "/root"}})
    text = replace_all(std::move(text), specifier, directory);
  return text;
}

// A unit can start its daemon through a shell, which then splits and expands the script's words.
void add_words_of_script(Service& service) {
  const std::vector<std::string> words = service.arguments;
  if (words.size() < 3 || !words[0].ends_with("sh") || !words[1].ends_with('c')) return;
  for (const std::string& word : quoted_words(words[2])) add_expanded(service, replace_all(word, "$$", "$"));
}

}  // namespace

Service parse_unit(const std::string& text) {
  const auto key_and_value = [](std::string_view line) {
    return std::pair<std::string, std::string>(trim(line.substr(0, line.find('='))),
                                               trim(line.substr(line.find('=') + 1)));
  };
  std::map<std::string, std::vector<std::string>> words;
  for (const std::string& line : logical_lines(with_specifiers_expanded(text))) {
    const auto [key, value] = key_and_value(line);
    if (value.empty()) words[key].clear();
    for (const std::string& word : quoted_words(value)) words[key].push_back(word);
  }
  Service service;
  for (const std::string& word : words["Environment"]) {
    const auto [name, value] = key_and_value(word);
    service.environment[name] = value;
  }
  std::string variables;
  for (const std::string& pattern : words["EnvironmentFile"]) {
    for (const std::string& file : files_matching(pattern.substr(pattern.starts_with('-') ? 1 : 0)))
      variables.append(text_or_nothing(file)).append("\n");
  }
  for (const std::string& line : logical_lines(variables)) {
    const auto [name, value] = key_and_value(line);
    service.environment[name] = value.find_first_of("\"'") == 0 ? join(quoted_words(value), " ") : value;
  }
  for (const std::string& word : words["ExecStart"]) add_expanded(service, word);
  add_words_of_script(service);
  for (const std::string& directory : words["WorkingDirectory"]) service.directory = directory;
  return service;
}

Service read_unit_file(const std::string& unit) {
  std::string main_file;
  std::map<std::string, std::string> drop_ins;
  for (const char* prefix : {"/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"}) {
    const std::string path = fmt::format("{}/systemd/system/{}.service", prefix, unit);
    if (stat_path(path)) main_file = path;
    for (const std::string& file : list_directory(path + ".d")) {
      if (file.ends_with(".conf")) drop_ins[file] = fmt::format("{}.d/{}", path, file);
    }
  }
  std::string text = text_or_nothing(main_file);
  for (const auto& [file, path] : drop_ins) text.append("\n").append(text_or_nothing(path));
  return parse_unit(text);
}

}  // namespace vnpu::configure
