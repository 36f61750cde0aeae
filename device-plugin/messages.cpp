#include "device-plugin/messages.hpp"

#include <cstdio>

#include "core/base/text.hpp"

namespace vnpu::plugin {

void say(std::string_view line) { std::fprintf(stderr, "vnpu-device-plugin: %s\n", printable(line).c_str()); }

void LastingNotes::replace_with(std::set<std::string> notes) {
  for (const std::string& note : notes) {
    if (!said_.contains(note)) say(note);
  }
  said_ = std::move(notes);
}

}  // namespace vnpu::plugin
