#include "apply/spec/spec_edits.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"
#include "core/oci/spec.hpp"

namespace vnpu {
namespace {

// A field of our own, which runtimes must ignore. An annotation would not do: a pod could write one, and so
// have mounts removed or "restored".
constexpr const char* record_key = "vnpu.ascend/edits";

Json* find_list(Json& root, std::string_view path) {
  Json* value = &root;
  for (const std::string_view key : split(path, "/")) {
    const auto found = value->find(std::string(key));
    if (found == value->end()) return nullptr;
    value = &*found;
  }
  return value->is_array() ? value : nullptr;
}

// Changes lists in a spec, and notes each step so that it can be taken back.
class ListEditor {
 public:
  explicit ListEditor(Json& root) : root_(root) {}

  Json& list(std::string_view path) {
    if (path == last_path_) return *last_list_;
    Json* value = &root_;
    for (const std::string_view key : split(path, "/")) {
      if (!value->is_object() && !value->is_null()) throw malformed(path);
      value = &(*value)[std::string(key)];
    }
    if (value->is_null()) *value = Json::array();
    if (!value->is_array()) throw malformed(path);
    last_path_ = path;
    last_list_ = value;
    return *value;
  }

  // `mark` is the item, or those of its members that tell it from the others.
  void insert(std::string_view path, std::size_t at, Json item, Json mark) {
    Json& step = steps_.emplace_back();
    step["in"] = path;
    step["added"] = std::move(mark);
    Json& items = list(path);
    items.insert(items.begin() + static_cast<std::ptrdiff_t>(at), std::move(item));
  }

  void append(std::string_view path, Json item, Json mark) {
    insert(path, list(path).size(), std::move(item), std::move(mark));
  }

  void append(std::string_view path, const Json& item) { append(path, item, item); }

  template <class Predicate>
  void remove_if(std::string_view path, const Predicate& unwanted) {
    Json& items = list(path);
    for (std::size_t at = items.size(); at-- > 0;) {
      if (!unwanted(items[at])) continue;
      steps_.push_back({{"in", path}, {"removed", std::move(items[at])}, {"at", at}});
      items.erase(at);
    }
  }

  [[nodiscard]] Json& steps() { return steps_; }

 private:
  static Error malformed(std::string_view path) {
    return {"cannot edit the container's spec",
            fmt::format("its {} is not a list", replace_all(std::string(path), "/", ".")),
            "correct config.json"};
  }

  Json& root_;
  Json steps_ = Json::array();
  std::string last_path_;
  Json* last_list_ = nullptr;
};

void edit_variables(const StringMap& changes, std::string_view path, ListEditor& editor) {
  for (const auto& [name, value] : changes) {
    const std::string start = name + "=";
    editor.remove_if(path, [&](const Json& entry) {
      return entry.is_string() && entry.get_ref<const std::string&>().starts_with(start);
    });
    editor.append(path, start + value);
  }
}

// Members are set one by one here and below: a braced list makes an array for each pair first.
void add_node(const Node& node, ListEditor& editor) {
  Json numbers;
  numbers["type"] = "c";
  numbers["major"] = node.major;
  numbers["minor"] = node.minor;
  if (node.create) {
    Json mark;
    mark["path"] = node.path;
    mark["minor"] = node.minor;
    Json device = numbers;
    device["path"] = node.path;
    device["fileMode"] = 0666;  // Any user of the container may open it. The device cgroup is the gate.
    device["uid"] = 0;
    device["gid"] = 0;
    editor.append("linux/devices", std::move(device), std::move(mark));
  }
  if (node.allow) {
    numbers["allow"] = true;
    numbers["access"] = "rwm";
    editor.append("linux/resources/devices", numbers);
  }
}

std::string destination_of(const Json& entry) { return clean_path(text_member(entry, "destination")); }

// Ours goes before any of the user's that lie inside it, which it would otherwise hide. `destinations` has
// one clean path for each entry of the list.
void add_mount(const Mount& mount, std::vector<std::string>& destinations, ListEditor& editor) {
  if (std::erase(destinations, mount.destination) != 0) {
    editor.remove_if("mounts", [&](const Json& entry) { return destination_of(entry) == mount.destination; });
  }
  const auto inside = std::ranges::find_if(
      destinations, [&](const std::string& path) { return is_within(path, mount.destination); });
  Json mark;
  mark["destination"] = mount.destination;
  mark["source"] = mount.source;
  Json entry = mark;
  entry["type"] = mount.type;
  entry["options"] = mount.options;
  editor.insert("mounts", inside - destinations.begin(), std::move(entry), std::move(mark));
  destinations.insert(inside, mount.destination);
}

void add_mounts(const Plan& plan, ListEditor& editor) {
  if (plan.mounts.empty() && plan.library_links.empty()) return;
  std::vector<std::string> destinations;
  for (const Json& entry : editor.list("mounts")) destinations.push_back(destination_of(entry));
  for (const Mount& mount : plan.mounts) add_mount(mount, destinations, editor);
  for (const LibraryLink& link : plan.library_links) add_mount(link.as_mount(), destinations, editor);
}

// createRuntime replaced prestart in OCI 1.0.2, and older runtimes would skip it in silence.
bool knows_create_runtime(const std::string& version) {
  return !version.empty() && !version.starts_with("0.") && !version.starts_with("1.0.0") &&
         !version.starts_with("1.0.1");
}

void add_hooks(const LeaseHook& hook, const std::string& oci_version, ListEditor& editor) {
  const auto entry = [&](const char* stage) {
    // With no "env" a hook would inherit one.
    return Json{{"path", hook.program},
                {"args", {"vnpu-hook", stage, "--lease", hook.lease_id}},
                {"env", Json::array({fmt::format("PATH={}", standard_path)})}};
  };
  editor.append(knows_create_runtime(oci_version) ? "hooks/createRuntime" : "hooks/prestart",
                entry("prestart"));
  if (hook.poststop) editor.append("hooks/poststop", entry("poststop"));
}

bool has_mark(const Json& item, const Json& mark) {
  if (!mark.is_object()) return item == mark;
  for (auto part = mark.begin(); part != mark.end(); ++part) {
    if (member(item, part.key()) != part.value()) return false;
  }
  return true;
}

void undo_step(const Json& step, Json& spec) {
  Json* items = find_list(spec, text_member(step, "in"));
  if (items == nullptr) return;
  if (step.contains("added")) {
    const auto last = std::find_if(items->rbegin(), items->rend(),
                                   [&](const Json& item) { return has_mark(item, step.at("added")); });
    if (last != items->rend()) items->erase(std::prev(last.base()));
  } else if (step.contains("removed") && member(step, "at").is_number_unsigned()) {
    const std::size_t at = std::min(step.at("at").get<std::size_t>(), items->size());
    items->insert(items->begin() + static_cast<std::ptrdiff_t>(at), step.at("removed"));
  }
}

bool is_lease_hook(const Json& hook) {
  const Json& args = member(hook, "args");
  return args.is_array() && args.size() == 4 && args[0] == "vnpu-hook" && args[2] == "--lease";
}

// Podman's restore rewrites the spec without our record. The old hooks would name a lease that has ended.
bool drop_lease_hooks(Json& spec) {
  if (!has_lease_hook(spec)) return false;
  for (Json& hooks : spec["hooks"]) {
    if (hooks.is_array()) hooks.erase(std::remove_if(hooks.begin(), hooks.end(), is_lease_hook), hooks.end());
  }
  return true;
}

}  // namespace

bool apply_plan(const Plan& plan, const LeaseHook* hook, Json& spec) {
  ListEditor editor(spec);
  if (member(spec, "process").is_object()) {
    edit_variables(plan.environment.changes_to(process_environment(spec["process"])), "process/env", editor);
  }
  for (const Node& node : plan.nodes) add_node(node, editor);
  add_mounts(plan, editor);
  if (hook != nullptr) add_hooks(*hook, text_member(spec, "ociVersion"), editor);

  const bool changed = !editor.steps().empty();
  // A container without NPUs gains one variable and nothing else, and that needs no taking back.
  if (changed && (hook != nullptr || !plan.nodes.empty() || !plan.mounts.empty()))
    spec[record_key] = std::move(editor.steps());
  return changed;
}

bool undo_earlier_edits(Json& spec) {
  const auto record = spec.find(record_key);
  if (record == spec.end()) return drop_lease_hooks(spec);
  const Json steps = std::move(*record);
  spec.erase(record);
  std::for_each(steps.rbegin(), steps.rend(), [&](const Json& step) { undo_step(step, spec); });
  return true;
}

bool apply_environment(const EnvironmentEdits& edits, Json& process) {
  ListEditor editor(process);
  edit_variables(edits.changes_to(process_environment(process)), "env", editor);
  return !editor.steps().empty();
}

bool has_lease_hook(const Json& spec) {
  const Json& stages = member(spec, "hooks");
  return std::any_of(stages.begin(), stages.end(), [&](const Json& hooks) {
    return std::any_of(hooks.begin(), hooks.end(), is_lease_hook);
  });
}

}  // namespace vnpu
