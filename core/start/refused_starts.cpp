#include "core/start/refused_starts.hpp"

#include <algorithm>
#include <chrono>

#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/base/refusal_json.hpp"
#include "core/base/trust.hpp"
#include "core/engine/container_name.hpp"
#include "core/oci/spec.hpp"

namespace vnpu {
namespace {

constexpr int refused_start_format = 1;
constexpr std::size_t largest_refused_start = 32 << 10;

std::string short_label(const std::string& label) {
  constexpr std::size_t longest = 253;  // This is Kubernetes' own limit for a name.
  return label.substr(0, longest);
}

// Kubernetes gives each attempt a new id, so a pod that keeps failing would otherwise push out all others.
std::string refused_start_file(const RefusedStart& start) {
  const std::string key =
      start.pod ? fmt::format("{}/{}/{}", start.pod->namespace_name, start.pod->name, start.pod->container)
                : start.container;
  return fmt::format("{:016x}.json", std::hash<std::string>()(key));
}

std::string encode_refused_start(const RefusedStart& start) {
  constexpr std::size_t longest_part = 1024;
  Refusal refusal = start.refusal;
  for (std::string* part : {&refusal.what, &refusal.cause, &refusal.fix})
    part->resize(std::min(part->size(), longest_part));
  Json file{{"format", refused_start_format},
            {"time_ms", start.time_ms},
            {"container", short_label(start.container)},
            {"name", short_label(start.engine_name)},
            {"refusal", refusal_to_json(refusal)}};
  if (start.pod) {
    file["pod"] = {{"namespace", short_label(start.pod->namespace_name)},
                   {"name", short_label(start.pod->name)},
                   {"container", short_label(start.pod->container)}};
  }
  return dump_json(file);
}

std::optional<RefusedStart> read_refused_start(const std::string& path) {
  Json file;
  try {
    file = parse_json(read_file(path, largest_refused_start).value_or("null"), path);
  } catch (const Error&) {
    return std::nullopt;
  }
  const Json& time = member(file, "time_ms");
  if (member(file, "format") != refused_start_format || !time.is_number_integer()) return std::nullopt;
  RefusedStart start{.time_ms = time.get<std::int64_t>(),
                     .container = text_member(file, "container"),
                     .engine_name = text_member(file, "name"),
                     .refusal = refusal_from_json(member(file, "refusal"))};
  if (const Json& pod = member(file, "pod"); pod.is_object()) {
    start.pod = Pod{.namespace_name = text_member(pod, "namespace"),
                    .name = text_member(pod, "name"),
                    .container = text_member(pod, "container")};
  }
  return start;
}

void drop_oldest_refusals(const std::string& directory, const std::string& newest) {
  std::vector<std::string> names = list_directory(directory);
  if (names.size() <= max_refused_starts) return;
  std::erase(names, newest);
  std::vector<std::tuple<std::int64_t, std::int64_t, std::string>> files;
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", directory, name);
    if (const auto status = stat_path(path))
      files.emplace_back(status->st_mtim.tv_sec, status->st_mtim.tv_nsec, path);
  }
  std::ranges::sort(files);
  for (std::size_t index = 0; index + max_refused_starts <= files.size(); ++index)
    remove_tree(std::get<std::string>(files[index]));
}

void add_names_from_spec(const std::string& bundle, RefusedStart& start) {
  try {
    const std::string directory = real_path(bundle).value_or(bundle);
    const Container container =
        describe_container(read_spec(directory + "/config.json"), start.container, directory);
    start.pod = container.pod;
    start.engine_name = engine_name_of(container, directory);
  } catch (const std::exception&) {
    // The spec may be what was refused. The container is then known by its id alone.
    return;
  }
}

}  // namespace

std::string refused_starts_directory() { return parent_path(log_file) + "/refusals"; }

void record_refused_start(const std::string& id, const std::string& bundle,
                          const std::exception& error) noexcept {
  using namespace std::chrono;
  try {
    if (id.empty() || is_rootless()) return;
    const auto* ours = dynamic_cast<const Error*>(&error);
    RefusedStart start{.time_ms = duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count(),
                       .container = id,
                       .refusal = ours != nullptr ? ours->refusal()
                                                  : Refusal{RefusalKind::host_fault, "internal error",
                                                            error.what(), "report it with this output"}};
    add_names_from_spec(bundle, start);
    make_directories(parent_path(log_file), 0750);
    store_refused_start(refused_starts_directory(), start);
  } catch (...) {
    return;
  }
}

void store_refused_start(const std::string& directory, const RefusedStart& start) {
  const std::string name = refused_start_file(start);
  make_directories(directory, 0700);
  replace_file(fmt::format("{}/{}", directory, name), encode_refused_start(start), 0600);
  drop_oldest_refusals(directory, name);
}

std::vector<RefusedStart> read_refused_starts(const std::string& directory) {
  std::vector<RefusedStart> starts;
  for (const std::string& name : list_directory(directory)) {
    if (auto start = read_refused_start(fmt::format("{}/{}", directory, name)))
      starts.push_back(std::move(*start));
  }
  return starts;
}

}  // namespace vnpu
