#pragma once

#include <string>
#include <vector>

#include "core/base/error.hpp"

namespace vnpu::doctor {

enum class Severity { ok, note, warning, problem };

struct Finding {
  std::string check;  // Scripts may rely on this name, such as "nodes.missing".
  Severity severity = Severity::ok;
  std::string summary;
  std::string fix;
};

class Report {
 public:
  void add(Finding finding) { findings_.push_back(std::move(finding)); }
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

  // A child process hands its findings over as text. Those that do not fit are left out, the mildest first.
  [[nodiscard]] std::string encode(std::size_t most_bytes) const;
  [[nodiscard]] static Report decode(const std::string& text);

  [[nodiscard]] bool empty() const { return findings_.empty(); }
  void drop_ok_and_notes();
  void append(const Report& other);
  [[nodiscard]] std::size_t count(Severity severity) const;
  void print_as_text() const;
  void print_as_json() const;

 private:
  std::vector<Finding> findings_;
};

}  // namespace vnpu::doctor
