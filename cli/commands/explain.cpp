#include "cli/commands/explain.hpp"

#include "cli/exit_code.hpp"
#include "cli/readiness/readiness.hpp"
#include "cli/view/lease_json.hpp"
#include "cli/view/table.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/host/preview.hpp"
#include "core/start/start.hpp"

namespace vnpu {
namespace {

struct Explanation {
  Decision decision;
  Plan plan;
  StringMap environment;
  std::vector<std::string> warnings;
  std::optional<Error> refusal;
};

void explain_request(const Container& container, Explanation& result) {
  const AuthorizedRequest asked = read_authorized_request(container, load_config_or_defaults);
  const Request& request = asked.request;
  if (request.wants_npu()) {
    const bool rootless = is_rootless();
    if (rootless)
      result.warnings.emplace_back("this is for a rootless engine; use sudo for one that root runs");
    require_start_programs(rootless);
    const ThisHost machine(asked.config);
    const HostHandles host = without_waiting(machine.host);
    PreviewedStart start =
        preview_delivery(host, prepare_start(host, container, request, {.rootless = rootless}));
    result.decision = std::move(start.decision);
    result.plan = std::move(start.plan);
    result.warnings.insert(result.warnings.end(), start.warnings.begin(), start.warnings.end());
  } else {
    result.plan = plan_without_npu(container, find_engine_sockets(request));
  }
  result.environment = result.plan.environment.changes_to(container.env);
}

// Files that are made for the container have no path on the host yet.
bool is_generated(const Mount& mount) { return !mount.is_bind() || is_within(mount.source, state_folder); }

Json explanation_json(const Explanation& result) {
  Json view = {{"granted", !result.refusal}, {"refusal", nullptr},      {"devices", Json::array()},
               {"nodes", Json::array()},     {"mounts", Json::array()}, {"warnings", result.warnings}};
  view["environment"] = result.environment;
  if (result.refusal) {
    view["refusal"] = {{"kind", name_of(result.refusal->refusal().kind)},
                       {"reason", result.refusal->what_and_cause()},
                       {"fix", result.refusal->fix()}};
  }
  for (const GrantedDevice& device : result.decision.devices)
    view["devices"].push_back(device_json(device, result.decision.new_template));
  for (const FutureNode& node : result.plan.future_nodes)
    view["nodes"].push_back({{"path", node.path}, {"source", node.host_path}});
  for (const Node& node : result.plan.nodes)
    view["nodes"].push_back({{"path", node.path}, {"source", node.host_path}});
  for (const Mount& mount : result.plan.mounts)
    view["mounts"].push_back(
        {{"path", mount.destination}, {"source", value_or_null(!is_generated(mount), mount.source)}});
  return view;
}

std::string with_source(const std::string& path, const std::string& source) {
  return path == source ? path : fmt::format("{} (from {})", path, source);
}

void print_section(std::string_view heading, const std::vector<std::string>& lines) {
  if (!lines.empty()) print_line("\n" + toned(Tone::heading, heading));
  for (const std::string& line : lines) print_line("  " + printable(line));
}

void print_plan(const Explanation& result) {
  std::vector<std::string> nodes;
  std::vector<std::string> mounts;
  std::vector<std::string> variables;
  for (const FutureNode& node : result.plan.future_nodes)
    nodes.push_back(with_source(node.path, node.host_path));
  for (const Node& node : result.plan.nodes) nodes.push_back(with_source(node.path, node.host_path));
  for (const Mount& mount : result.plan.mounts) {
    mounts.push_back(is_generated(mount) ? mount.destination + " (made for the container)"
                                         : with_source(mount.destination, mount.source));
  }
  for (const auto& [name, value] : result.environment) variables.push_back(fmt::format("{}={}", name, value));
  print_section("Nodes", nodes);
  print_section("Mounts", mounts);
  print_section("Variables", variables);
}

void print_explanation(const Explanation& result) {
  if (result.refusal) {
    print_line(fmt::format("{} {}", toned(Tone::bad, "Refused:"), result.refusal->what_and_cause()));
    print_line(fmt::format("    Fix: {}", result.refusal->fix()));
  } else if (result.decision.devices.empty()) {
    print_line(fmt::format("It would start without an NPU, since {} names none.", devices_variable));
  } else {
    const std::string devices = describe_devices(result.decision.devices, result.decision.new_template);
    print_line(fmt::format("It would get {}.", toned(Tone::good, devices)));
  }
  for (const std::string& warning : result.warnings)
    print_line(fmt::format("{} {}", toned(Tone::warning, "Warning:"), printable(warning)));
  print_plan(result);
}

}  // namespace

int run_explain(const ExplainOptions& options) {
  const Container container = options.container.describe();
  Explanation result;
  try {
    explain_request(container, result);
  } catch (const Error& error) {
    result.refusal = error;
  }
  if (options.json) {
    print_json(explanation_json(result));
  } else {
    print_explanation(result);
  }
  return result.refusal ? exit_failed : exit_fine;
}

}  // namespace vnpu
