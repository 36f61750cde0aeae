#include "cli/configure/record.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>

#include "cli/configure/host/host.hpp"
#include "core/base/files.hpp"
#include "core/lease/store.hpp"

namespace vnpu::configure {
namespace {

constexpr int record_version = 1;
constexpr std::array<std::string_view, 3> format_names{"json", "toml", "toml-template"};

Json record_to_json(const FileRecord& record) {
  return {{"path", record.path},
          {"format", format_names.at(static_cast<std::size_t>(record.dialect.format))},
          {"runtimes_key", record.dialect.runtimes},
          {"program_key", record.dialect.program},
          {"default_key", record.dialect.default_name},
          {"original", record.original ? Json(*record.original) : Json()},
          {"written", record.written},
          {"replaced_program", record.replaced_program}};
}

FileRecord record_from_json(const Json& json) {
  const auto format = std::ranges::find(format_names, text_member(json, "format"));
  FileRecord record{
      .path = json.at("path").get<std::string>(),
      .dialect = {static_cast<Format>(format - format_names.begin()), json.at("runtimes_key").get<KeyPath>(),
                  json.at("program_key").get<KeyPath>(), json.at("default_key").get<KeyPath>()},
      .written = json.at("written").get<std::string>(),
      .replaced_program = text_member(json, "replaced_program")};
  if (format == format_names.end() || record.dialect.runtimes.empty() ||
      record.dialect.default_name.empty()) {
    throw std::invalid_argument("format");
  }
  if (!json.at("original").is_null()) record.original = json.at("original").get<std::string>();
  return record;
}

}  // namespace

bool lead_to_one_file(const std::string& one, const std::string& other) {
  return real_path(one).value_or(one) == real_path(other).value_or(other);
}

const FileRecord* find_record(const Records& records, const std::string& path) {
  const auto found = std::ranges::find_if(
      records, [&](const FileRecord& record) { return lead_to_one_file(record.path, path); });
  return found == records.end() ? nullptr : &*found;
}

RecordStore::RecordStore(std::string_view engine) {
  const auto user_state = user_state_folder();
  folder_ = fmt::format("{}/engines/{}", user_state ? *user_state + "/vnpu-runtime" : state_folder, engine);
  file_ = folder_ + "/edits.json";
}

UniqueFd RecordStore::lock() const {
  // Engines' files can hold registry passwords.
  make_directories(folder_, 0700);
  UniqueFd fd(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd || ::flock(fd.get(), LOCK_EX) != 0) throw os_error("lock", folder_);
  return fd;
}

Records RecordStore::load() const {
  const auto text = read_file(file_, 64 * max_engine_file_bytes);
  if (!text) return {};
  try {
    const Json json = parse_json(*text, file_);
    if (member(json, "version") != record_version) throw std::invalid_argument("version");
    Records records;
    for (const Json& file : json.at("files")) records.push_back(record_from_json(file));
    return records;
  } catch (const std::exception&) {
    throw Error(fmt::format("cannot read {}", file_), "it is damaged, or from a newer version",
                "delete it; --remove then takes our entry out without restoring an earlier one");
  }
}

void RecordStore::save(const Records& records) const {
  if (records.empty()) {
    if (!remove_tree(file_)) throw os_error("remove", file_);
    return;
  }
  Json files = Json::array();
  for (const FileRecord& record : records) files.push_back(record_to_json(record));
  const Json json = {{"version", record_version}, {"files", files}};
  replace_file(file_, dump_json(json, 2) + "\n", 0600, Durability::power_loss);
}

std::string RecordStore::back_up(const std::string& path, std::string_view text) const {
  for (int number = 1;; ++number) {
    std::string backup = fmt::format("{}/{}.{}", folder_, base_name(path), number);
    if (stat_path(backup)) continue;
    replace_file(backup, text, 0600, Durability::power_loss);
    return backup;
  }
}

}  // namespace vnpu::configure
