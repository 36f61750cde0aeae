#include "cli/doctor/report.hpp"

#include <algorithm>
#include <array>

#include "cli/view/lease_json.hpp"
#include "cli/view/table.hpp"
#include "core/base/text.hpp"

namespace vnpu::doctor {
namespace {

constexpr std::array severity_names{"ok", "note", "warning", "problem"};
constexpr std::array severity_tones{Tone::good, Tone::faint, Tone::warning, Tone::bad};

}  // namespace

void Report::ok(std::string check, std::string summary) {
  findings_.push_back({std::move(check), Severity::ok, std::move(summary)});
}

void Report::note(std::string check, std::string summary, std::string fix) {
  findings_.push_back({std::move(check), Severity::note, std::move(summary), std::move(fix)});
}

void Report::warning(std::string check, std::string summary, std::string fix) {
  findings_.push_back({std::move(check), Severity::warning, std::move(summary), std::move(fix)});
}

void Report::problem(std::string check, std::string summary, std::string fix) {
  findings_.push_back({std::move(check), Severity::problem, std::move(summary), std::move(fix)});
}

void Report::problem(std::string check, const Error& error) {
  problem(std::move(check), error.what_and_cause(), error.fix());
}

std::string Report::encode(std::size_t most_bytes) const {
  Json list = Json::array();
  // The gravest findings take the room first, and all keep their order.
  std::vector<Json> kept(findings_.size());
  std::size_t bytes = 2;
  for (const Severity severity : {Severity::problem, Severity::warning, Severity::note, Severity::ok}) {
    for (std::size_t index = 0; index < findings_.size(); ++index) {
      const Finding& finding = findings_[index];
      if (finding.severity != severity) continue;
      Json entry = Json::array({finding.check, finding.severity, finding.summary, finding.fix});
      const std::size_t more = dump_json(entry).size() + 1;
      if (bytes + more > most_bytes) continue;
      bytes += more;
      kept[index] = std::move(entry);
    }
  }
  std::ranges::copy_if(kept, std::back_inserter(list), [](const Json& entry) { return !entry.is_null(); });
  return dump_json(list);
}

Report Report::decode(const std::string& text) {
  Report report;
  for (const Json& entry : parse_json(text, "the findings on a container"))
    report.add({entry.at(0), entry.at(1), entry.at(2), entry.at(3)});
  return report;
}

void Report::drop_ok_and_notes() {
  std::erase_if(findings_, [](const Finding& finding) { return finding.severity < Severity::warning; });
}

void Report::append(const Report& other) {
  findings_.insert(findings_.end(), other.findings_.begin(), other.findings_.end());
}

std::size_t Report::count(Severity severity) const {
  return std::ranges::count(findings_, severity, &Finding::severity);
}

void Report::print_as_text() const {
  for (const Finding& finding : findings_) {
    const auto level = static_cast<std::size_t>(finding.severity);
    print_line(fmt::format("{}  {:<9}  {}",
                           toned(severity_tones.at(level), fmt::format("{:<7}", severity_names.at(level))),
                           finding.check.substr(0, finding.check.find('.')), printable(finding.summary)));
    const std::string lead = toned(Tone::heading, finding.severity == Severity::note ? "Hint:" : "Fix:");
    if (!finding.fix.empty()) print_line(fmt::format("{:20}{} {}", "", lead, printable(finding.fix)));
  }
  const std::size_t problems = count(Severity::problem);
  const std::size_t warnings = count(Severity::warning);
  print_line(problems + warnings == 0
                 ? "\nNo problems found."
                 : fmt::format("\n{}, {}.", counted(problems, "problem"), counted(warnings, "warning")));
}

void Report::print_as_json() const {
  Json list = Json::array();
  for (const Finding& finding : findings_) {
    list.push_back({{"check", finding.check},
                    {"severity", severity_names.at(static_cast<std::size_t>(finding.severity))},
                    {"summary", finding.summary},
                    {"fix", value_or_null(!finding.fix.empty(), finding.fix)}});
  }
  print_json(
      {{"findings", list}, {"problems", count(Severity::problem)}, {"warnings", count(Severity::warning)}});
}

}  // namespace vnpu::doctor
