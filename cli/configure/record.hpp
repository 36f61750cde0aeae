#pragma once

#include "cli/configure/engines/layer.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu::configure {

// What --remove needs to know about one edited file.
struct FileRecord {
  std::string path;
  Dialect dialect;
  std::optional<std::string> original;  // The file without us; nothing if we made it.
  std::string written;
  std::string replaced_program;  // Behind the entry that we took over, if that program existed then.
};

using Records = std::vector<FileRecord>;

// A file can be named through a symbolic link in one run, and directly in the next.
[[nodiscard]] bool lead_to_one_file(const std::string& one, const std::string& other);

[[nodiscard]] const FileRecord* find_record(const Records& records, const std::string& path);

// One engine's records and backups under the state folder.
class RecordStore {
 public:
  explicit RecordStore(std::string_view engine);

  // Keeps other runs for this engine out until the descriptor is closed.
  [[nodiscard]] UniqueFd lock() const;
  [[nodiscard]] Records load() const;
  void save(const Records& records) const;
  // Keeps a numbered copy of a file's text, and returns its path.
  [[nodiscard]] std::string back_up(const std::string& path, std::string_view text) const;

 private:
  std::string folder_;
  std::string file_;
};

}  // namespace vnpu::configure
