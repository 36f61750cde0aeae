#pragma once

#include "cli/configure/text/setting.hpp"

namespace vnpu::configure {

enum class Format { json, toml, toml_template };

// The values in an engine's file, always an object. A blank file has none.
[[nodiscard]] Json parse_document(Format format, const Source& source);

// The text with these settings and every other byte as it was. The result is parsed again, and refused
// unless it means exactly the old values plus the settings. Touches no file.
[[nodiscard]] std::string edit_document(Format format, const Source& source,
                                        const std::vector<Setting>& settings);

}  // namespace vnpu::configure
