#include "cli/configure/verification.hpp"

#include <algorithm>

#include "cli/configure/engines/containerd_files.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

// containerd prints an unset value as zero or leaves it out, and takes "podsandbox" for an unset sandbox
// mode.
Json set_values(const Json& document) {
  Json values = Json::object();
  const Json flat = document.flatten();
  for (const auto& [key, value] : flat.items()) {
    const bool is_unset =
        value.is_null() || value == false || value == 0 || value == Json("") || value == "podsandbox";
    if (!is_unset) values[key] = value;
  }
  return values;
}

bool is_vendor_runtime(const std::string& path) {
  const std::string real = path.starts_with('/') ? real_path(path).value_or(path) : path;
  return base_name(real) == "ascend-docker-runtime";
}

}  // namespace

std::optional<std::string> shortfall(const Layer& reported, const Goal& goal) {
  if (reported.problem) return reported.problem->what_and_cause();
  if (reported.program().empty()) return "it has no runtime 'ascend'";
  if (reported.program() != goal.program) return "its runtime 'ascend' is " + quote(reported.program());
  if (goal.make_default && !reported.dialect.default_name.empty() && reported.default_name() != runtime_name)
    return "its default runtime is " + quote(reported.default_name());
  return std::nullopt;
}

std::optional<std::string> stray_change(Layer before, Layer after, const Goal& goal,
                                        const std::vector<Setting>& side_effects) {
  for (const Setting& setting : side_effects) assign(before.document, setting);
  for (Layer* side : {&before, &after}) {
    // What these keys bring about shows in the other values.
    for (const char* key : {"version", "imports", "disabled_plugins", "required_plugins"})
      side->document.erase(key);
    assign(side->document, {side->dialect.entry(), nullptr});
    if (goal.make_default && !side->dialect.default_name.empty())
      assign(side->document, {side->dialect.default_name, nullptr});
  }
  const Json old_values = set_values(before.document);
  const Json new_values = set_values(after.document);
  const auto shown = [](const Json& value) { return value.is_null() ? "unset" : dump_json(value); };
  for (const Json* values : {&old_values, &new_values}) {
    for (const auto& item : values->items()) {
      const Json& old_value = member(old_values, item.key());
      const Json& new_value = member(new_values, item.key());
      if (old_value != new_value)
        return fmt::format("{} would also change from {} to {}", replace_all(item.key().substr(1), "/", "."),
                           shown(old_value), shown(new_value));
    }
  }
  return std::nullopt;
}

std::string fix_for_ignored_files(const Engine& engine, const Installation& installation) {
  if (&engine == &podman_engine) {
    return "correct the file that Podman names, or look for one that overrides ours, such as "
           "~/.config/containers/containers.conf";
  }
  if (&engine != &containerd_engine)
    return "look for a later file or an environment variable that overrides it";
  const Layer& main = installation.layers.front();
  if (containerd_version(main).value_or(1) == 1) {
    return fmt::format(
        "containerd 2 ignores the plugin tables of a version 1 file, so run 'vnpuctl configure containerd "
        "--remove', rewrite {} with 'version = 2' and full plugin names, and configure again",
        main.path);
  }
  for (const Json& item : member(main.document, "imports")) {
    const std::string pattern = item.is_string() ? item.get<std::string>() : "";
    if (pattern.starts_with('/') || !contains(pattern, "*")) continue;
    return fmt::format(
        "containerd 1.6 looks for {} in its working directory, so write it as an absolute path in {}, then "
        "configure again",
        quote(pattern), main.path);
  }
  return fmt::format(
      "give {} and the files that it imports one 'version' that this containerd reads, then configure again",
      main.path);
}

std::vector<Refusal> vendor_runtime_uses(const Engine& engine, const Layers& layers, bool becomes_default) {
  std::vector<Refusal> findings;
  for (const ProgramUse& use : uses_of_program(layers, is_vendor_runtime)) {
    if (std::ranges::find(use.key, runtime_name) != use.key.end()) continue;
    findings.push_back(
        {.what = fmt::format("{} still uses the vendor's runtime under another name, and its containers get "
                             "no limits or leases",
                             engine.name),
         .cause = fmt::format("{} sets {} to {}", use.file, join(use.key, "."), use.program),
         .fix = becomes_default || merged_default(layers) == runtime_name
                    ? "take that setting out once no container asks for that runtime"
                    : fmt::format("have containers ask for 'ascend', or run 'vnpuctl configure {} --default'",
                                  engine.name)});
  }
  return findings;
}

}  // namespace vnpu::configure
