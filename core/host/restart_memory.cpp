#include "core/host/restart_memory.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

constexpr int restart_memory_format = 1;
constexpr const char* placements_folder = "placements";
constexpr const char* updates_folder = "updates";

std::string file_of(const std::string& state, const char* folder, const std::string& key) {
  return fmt::format("{}/{}/{}", state, folder, key);
}

// Null if the file is absent.
Json read_remembered(const std::string& path) {
  const auto text = read_file(path, 4096);
  if (!text) return nullptr;
  Json file = parse_json(*text, path);
  if (member(file, "format") != restart_memory_format) throw os_error("read", path, EINVAL);
  return file;
}

void write_remembered(const std::string& path, Json file, Durability survives) {
  file["format"] = restart_memory_format;
  make_directories(parent_path(path), 0700);
  replace_file(path, dump_json(file), 0600, survives);
}

void prune_folder(const std::string& folder, const std::set<std::string>& running_keys) {
  // A running container counts as seen now, so that it is not the first to go once it has stopped.
  for (const std::string& key : running_keys)
    ::utimensat(AT_FDCWD, fmt::format("{}/{}", folder, key).c_str(), nullptr, 0);
  const std::vector<std::string> keys = list_directory(folder);
  if (keys.size() <= max_remembered_containers) return;
  std::vector<std::pair<std::time_t, std::string>> by_age;
  for (const std::string& key : keys) {
    const std::string path = fmt::format("{}/{}", folder, key);
    if (const auto status = stat_path(path); status && !running_keys.contains(key))
      by_age.emplace_back(status->st_mtime, path);
  }
  std::ranges::sort(by_age);
  by_age.resize(std::min(by_age.size(), keys.size() - max_remembered_containers));
  for (const auto& [time, path] : by_age) remove_tree(path);
}

}  // namespace

void LimitChanges::apply_to(Request& request) const {
  if (memory) {
    request.memory = {*memory};
    request.memory_by_scheduler = false;
  }
  if (compute_percent) {
    request.compute_percent = lifts_cap() ? 0 : *compute_percent;
    request.compute_by_scheduler = false;
  }
  if (weight) request.weight = *weight;
  if (priority) request.priority = priority;
}

void LimitChanges::add(const LimitChanges& later) {
  if (later.memory) memory = later.memory;
  if (later.compute_percent) compute_percent = later.compute_percent;
  if (later.weight) weight = later.weight;
  if (later.priority) priority = later.priority;
}

// The text and its hash, FNV-1a, are part of the stored format.
std::string restart_key(const Container& container, const Request& request) {
  const bool in_pod = container.pod && !container.pod->uid.empty();
  std::string text =
      fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}",
                  in_pod ? container.pod->uid + "/" + container.pod->container : container.id,
                  request.devices.kind == DeviceSelection::all ? "all" : join(request.devices.ids, ","),
                  request.devices.count, join(request.die_ids, ","), request.slice_template, request.pool,
                  request.compute_percent, request.weight,
                  request.priority ? static_cast<int>(*request.priority) : -1, request.memory.size());
  for (const MemoryLimit& limit : request.memory)
    text += fmt::format("|{},{}", limit.bytes, limit.millionths);
  std::uint64_t hash = 14695981039346656037U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 1099511628211U;
  return fmt::format("{:016x}", hash);
}

std::vector<int> RestartMemory::chips(const std::string& key) const {
  try {
    const Json file = read_remembered(file_of(state_, placements_folder, key));
    return file.is_null() ? std::vector<int>() : file.at("chips").get<std::vector<int>>();
  } catch (const std::exception&) {
    return {};
  }
}

void RestartMemory::remember_chips(const std::string& key, const std::vector<int>& chips) const noexcept {
  try {
    write_remembered(file_of(state_, placements_folder, key), {{"chips", chips}}, Durability::process_crash);
  } catch (...) {
    return;
  }
}

LimitChanges RestartMemory::changes(const std::string& key) const {
  const std::string path = file_of(state_, updates_folder, key);
  try {
    const Json file = read_remembered(path);
    LimitChanges found;
    if (file.contains("memory_bytes"))
      found.memory = MemoryLimit{file.at("memory_bytes"), file.at("memory_millionths")};
    if (file.contains("compute_percent"))
      found.compute_percent = std::clamp<int>(file["compute_percent"], 0, 100);
    if (file.contains("weight")) found.weight = std::clamp<int>(file["weight"], 1, max_weight);
    if (file.contains("priority"))
      found.priority =
          static_cast<Priority>(std::clamp<int>(file["priority"], 0, static_cast<int>(Priority::high)));
    return found;
  } catch (const std::exception&) {
    throw Error("cannot read the limits that 'vnpuctl update' gave this container", path + " is damaged",
                "remove that file to go back to the container's own limits");
  }
}

void RestartMemory::remember_changes(const std::string& key, const LimitChanges& changes) const {
  Json file = Json::object();
  if (changes.memory) {
    file["memory_bytes"] = changes.memory->bytes;
    file["memory_millionths"] = changes.memory->millionths;
  }
  if (changes.compute_percent) file["compute_percent"] = *changes.compute_percent;
  if (changes.weight) file["weight"] = *changes.weight;
  if (changes.priority) file["priority"] = static_cast<int>(*changes.priority);
  write_remembered(file_of(state_, updates_folder, key), std::move(file), Durability::power_loss);
  sync_directory(state_);
}

void RestartMemory::prune(const std::set<std::string>& running_keys) const {
  for (const char* folder : {placements_folder, updates_folder})
    prune_folder(fmt::format("{}/{}", state_, folder), running_keys);
}

}  // namespace vnpu
