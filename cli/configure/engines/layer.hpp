#pragma once

#include <optional>

#include "cli/configure/text/document.hpp"

namespace vnpu::configure {

inline constexpr const char* runtime_name = "ascend";
inline constexpr const char* drop_in_stem = "99-vnpu-runtime";
inline constexpr std::size_t max_engine_file_bytes = std::size_t{1} << 20;

// Where a file keeps its runtimes.
struct Dialect {
  Format format = Format::toml;
  KeyPath runtimes;
  KeyPath program;  // Within one runtime's entry.
  KeyPath default_name;

  [[nodiscard]] KeyPath entry(const std::string& name = runtime_name) const {
    return below(runtimes, {name});
  }
  [[nodiscard]] std::string program_in(const Json& document, const std::string& name = runtime_name) const;
};

// One of the files that an engine reads. Later layers override earlier ones.
struct Layer {
  std::string path;
  Dialect dialect;
  std::optional<std::string> text;  // Nothing if the file does not exist.
  Json document = Json::object();
  std::optional<Error> problem;  // Why it cannot be read; the document is empty then.
  bool read_only = false;        // Generated, or a package's.

  [[nodiscard]] const Json& entry(const std::string& name = runtime_name) const {
    return lookup(document, dialect.entry(name));
  }
  [[nodiscard]] std::string program() const { return dialect.program_in(document); }
  [[nodiscard]] std::string default_name() const { return lookup_text(document, dialect.default_name); }
};

using Layers = std::vector<Layer>;

[[nodiscard]] Layer read_layer(const std::string& path, const Dialect& dialect);

// Adds a folder's files with this ending, in order, with our own drop-in among them whether it exists or not.
void add_drop_in_folder(Layers& layers, const std::string& folder, std::string_view ending,
                        const Dialect& dialect);

[[nodiscard]] bool is_our_drop_in(const Layer& layer);

// What the layers say together.
[[nodiscard]] Json merged_entry(const Layers& layers, const std::string& name);
[[nodiscard]] std::string merged_program(const Layers& layers, const std::string& name);
[[nodiscard]] std::string merged_default(const Layers& layers);

struct ProgramUse {
  std::string file;
  KeyPath key;
  std::string program;
};

// The values that name a matching program, leaving out those that a later layer replaces.
[[nodiscard]] std::vector<ProgramUse> uses_of_program(const Layers& layers,
                                                      bool (*matches)(const std::string&));

}  // namespace vnpu::configure
