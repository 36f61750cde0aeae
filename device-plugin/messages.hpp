#pragma once

#include <set>
#include <string>
#include <string_view>

namespace vnpu::plugin {

// Writes one line to standard error, which is the pod's log or the journal.
void say(std::string_view line);

// Says what is wrong once, however often it is found, and again if it comes back.
class LastingNotes {
 public:
  void replace_with(std::set<std::string> notes);

 private:
  std::set<std::string> said_;
};

}  // namespace vnpu::plugin
