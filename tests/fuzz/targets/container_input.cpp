// What engines, schedulers and the authors of containers write.
#include <algorithm>

#include "apply/spec/spec_edits.hpp"
#include "core/authorize/strict_mode.hpp"
#include "core/base/text.hpp"
#include "core/discover/kubelet_checkpoint.hpp"
#include "core/driver/ids.hpp"
#include "core/oci/spec.hpp"
#include "core/plan/make_plan.hpp"
#include "core/request/request.hpp"
#include "core/request/soft_quota.hpp"
#include "hook/invocation.hpp"
#include "runtime-shim/command_line.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace vnpu::fuzz {
namespace {

// Untrimmed, and with the empty ones.
std::vector<std::string> lines_of(std::string_view input) {
  std::vector<std::string> lines(1);
  for (const char c : input) c == '\n' ? (void)lines.emplace_back() : lines.back().push_back(c);
  return lines;
}

// Lines of NAME=VALUE. A name with a slash or a dot is an annotation's.
Container container_from_lines(std::string_view input) {
  Container container;
  for (const std::string& line : lines_of(input)) {
    const std::string name = line.substr(0, line.find('='));
    const bool annotation = name.find_first_of("/.") != std::string::npos;
    (annotation ? container.annotations : container.env)[name] =
        line.substr(std::min(name.size() + 1, line.size()));
  }
  if (container.env.contains("POD")) container.pod = Pod{.container = container.env["POD"]};
  return container;
}

void check_request_is_sound(const Request& asked) {
  const std::vector<int>& ids = asked.devices.ids;
  require(std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end(), "ids ascend");
  require(asked.devices.kind != DeviceSelection::scheduled, "'scheduled' has been looked up");
  require(asked.compute_percent >= 0 && asked.compute_percent <= 100, "a cap is a percentage");
  require(asked.memory.empty() == (asked.memory_on(64ULL << 30) == 0), "a limit never reads as none");
  require(asked.slice_template.empty() || ids.size() + asked.die_ids.size() + asked.devices.count == 1,
          "a template has one chip");
  for (const std::string& name : asked.mount_lists) require(!contains(name, "/"), "a list name is no path");
  if (ids.empty()) return;
  require(ids.front() >= 0 && ids.back() <= last_device_id, "ids are in range");
  require(is_slice_id(ids.front()) == is_slice_id(ids.back()), "chips and slices do not mix");
}

Plan plan_for(const Container& container) {
  const HostFiles files{.driver = {.mounts = {read_only_bind("/a", "/usr/local/Ascend/driver/lib64"),
                                              read_only_bind("/b", "/usr/local/dcmi")},
                                   .library_directories = {"/usr/local/Ascend/driver/lib64/common"}},
                        .control_nodes = {{"/dev/hisi_hdc", "/dev/hisi_hdc", 234, 0}},
                        .chips = {3},
                        .limiter = LimiterInputs()};
  const DeviceWithNode chip{{.id = 3, .memory_limit = 1 << 30},
                            HostNode{"/dev/davinci3", "/dev/davinci3", 236, 3}};
  return make_plan(container, {}, {chip}, files, LeaseDirectory{.path = "/state/containers/lease"});
}

// As the shim does it. The files that a spec names are not read.
void edit_as_the_shim(Json& document) {
  (void)undo_earlier_edits(document);
  const LeaseHook hook{"/usr/bin/vnpu-hook", std::string(32, 'a')};
  apply_plan(plan_for(describe_container(document, "id", "/bundle")), &hook, document);
}

// Undoing leaves an empty list where there was none.
Json without_empty_members(const Json& value) {
  if (!value.is_object()) return value.empty() ? Json() : value;
  Json kept;
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (Json inner = without_empty_members(*item); !inner.is_null()) kept[item.key()] = std::move(inner);
  }
  return kept;
}

}  // namespace

// One argument on each line.
void command_line(std::string_view input) {
  const std::vector<std::string> words = lines_of(input);
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), &std::string::c_str);
  const CommandLine line = parse_command_line(arguments);
  for (const std::string& found : {line.verb, line.container}) {
    require(found.empty() || std::ranges::count(arguments, found) != 0,
            "the verb and the id are whole arguments");
  }
  require(!line.makes_container() || !line.bundle.empty(), "a new container has a bundle");
  accepts([&] { (void)hook::parse_invocation({words.begin(), words.end()}); });
}

void request(std::string_view input) {
  accepts([&] { check_request_is_sound(parse_request(container_from_lines(input))); });
  const Setting value{"VALUE", std::string(input)};
  accepts([&] { (void)parse_quantity(value); });
  accepts([&] { (void)parse_memory(value); });
  if (DeviceSelection devices; accepts([&] { devices = parse_devices(value); }) && !devices.ids.empty()) {
    const std::string plain = join(devices.ids, ",");
    require(plain.size() > max_value_bytes || parse_devices({"VALUE", plain}) == devices,
            "ids read back the same");
  }
}

void scheduler(std::string_view input) {
  Container container = container_from_lines(input);
  container.env[devices_variable] = "scheduled";
  accepts([&] {
    const Request asked = parse_request(container);
    check_request_is_sound(asked);
    require(asked.devices.ids.empty() != asked.die_ids.empty(), "an assignment names chips in one way");
  });
  accepts([&] { require(parse_npu_info(input).memory.size() == 1, "npu_info.config holds one quota"); });
}

void spec(std::string_view input) {
  accepts(
      [&] { require(hook::parse_state(input, hook::Stage::prestart).pid > 0, "a state names a process"); });
  Json original;
  if (!accepts([&] { original = parse_json(input, "config.json"); }) || !original.is_object()) return;
  Json as_read = parse_spec(input, "config.json");
  require(parse_json(dump_spec(as_read), "config.json") == original, "reading and writing change nothing");
  (void)has_lease_hook(original);
  (void)undo_earlier_edits(original);
  Json once = original;
  if (!accepts([&] { edit_as_the_shim(once); })) return;
  require(has_lease_hook(once), "the hook finds the shim's entry");

  Json undone = once;
  require(undo_earlier_edits(undone), "the edits are on record");
  require(without_empty_members(undone) == without_empty_members(original), "undoing gives the original");
  Json twice = once;
  edit_as_the_shim(twice);
  require(twice == once, "a second pass equals the first");
}

void kubelet_checkpoint(std::string_view input) {
  accepts([&] {
    const PluginGrant grant = find_plugin_grant(input, "uid", "model");
    const Container container{.env = {{devices_variable, "2,3"}}};
    (void)authorize_by_grant(container, {}, grant);
    (void)parse_kubelet_checkpoint(input);
  });
}

}  // namespace vnpu::fuzz
