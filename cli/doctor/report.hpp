#pragma once

#include <string>
#include <vector>

#include "core/base/error.hpp"

namespace vnpu::doctor {

enum class Severity { ok, note, warning, problem };

struct Finding {
  std::string check;  // A name that scripts may rely on, such as "nodes.missing".
  Severity severity = Severity::ok;
  std::string summary;
  std::string fix;
};

class Report {
 public:
  void ok(std::string check, std::string summary);
  void note(std::string check, std::string summary, std::string fix = "");
  void warning(std::string check, std::string summary, std::string fix);
  void problem(std::string check, std::string summary, std::string fix);
  void problem(std::string check, const Error& error);

  // Runs checks. If they throw, that is a finding too, and the others still run.
  template <class Checks>
  void attempt(const char* check, const Checks& checks) {
    try {
      checks();
    } catch (const Error& error) {
      problem(check, error);
    }
  }

  // Keeps what needs attention.
  void drop_ok_and_notes();
  void append(const Report& other);
  [[nodiscard]] std::size_t count(Severity severity) const;
  void print_as_text() const;
  void print_as_json() const;

 private:
  std::vector<Finding> findings_;
};

}  // namespace vnpu::doctor
