#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/json.hpp"

namespace vnpu::configure {

using KeyPath = std::vector<std::string>;

// One value for one key of a JSON or TOML file. Null erases the key.
struct Setting {
  KeyPath path;
  Json value;
};

// Null if the key is absent.
[[nodiscard]] const Json& lookup(const Json& document, const KeyPath& path);
[[nodiscard]] std::string lookup_text(const Json& document, const KeyPath& path);
void assign(Json& document, const Setting& setting);

[[nodiscard]] KeyPath below(KeyPath path, const KeyPath& more);
[[nodiscard]] KeyPath parent_of(KeyPath path);
[[nodiscard]] std::size_t common_length(const KeyPath& one, const KeyPath& other);
[[nodiscard]] bool starts_with(const KeyPath& path, const KeyPath& prefix);

// A file's text with the name that messages give it.
struct Source {
  std::string_view name;
  std::string_view text;

  [[nodiscard]] std::string_view newline() const;
  [[nodiscard]] std::size_t start() const;  // After a byte-order mark.
  [[nodiscard]] std::string_view indent_at(std::size_t offset) const;
  [[nodiscard]] std::string spliced(std::size_t begin, std::size_t end, std::string_view replacement) const;
  [[nodiscard]] Error cannot_edit(std::size_t offset, std::string_view why) const;
};

}  // namespace vnpu::configure
