#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vnpu {

// The whole of an open regular file. Anything else, or more than `limit` bytes, is refused.
[[nodiscard]] std::string read_open_file(int fd, std::string_view name, std::size_t limit);

// The same by path; nothing if the file is absent. Never blocks on a FIFO.
[[nodiscard]] std::optional<std::string> read_file(const std::string& path, std::size_t limit);

void write_all(int fd, std::string_view bytes, std::string_view name);

// Creates a file that does not exist yet, with exactly this mode.
void write_new_file(const std::string& path, std::string_view bytes, mode_t mode);

enum class Durability { process_crash, power_loss };

// Replaces or creates a file in one step. An existing file's owner and mode are kept.
void replace_file(const std::string& path, std::string_view bytes, mode_t mode_if_new,
                  Durability survives = Durability::process_crash);

void sync_directory(const std::string& path);

// Creates a folder with exactly this mode, and its missing parents with 0755.
void make_directories(const std::string& path, mode_t mode);

// Removes a file or a folder with its contents, following no link. Returns whether it is gone.
bool remove_tree(const std::string& path);

enum class MarkDirectories { no, with_slash };

// Sorted names in a folder; none if it is absent. A mark is left out where the file system gives no types.
[[nodiscard]] std::vector<std::string> list_directory(const std::string& path,
                                                      MarkDirectories mark = MarkDirectories::no);

[[nodiscard]] std::optional<struct stat> stat_path(const std::string& path);
[[nodiscard]] std::optional<std::string> read_link(const std::string& path);
[[nodiscard]] std::optional<std::string> real_path(const std::string& path);

// An absolute path without ".", ".." or repeated and trailing slashes. Looks at no file.
[[nodiscard]] std::string clean_path(std::string_view path);
[[nodiscard]] std::string parent_path(std::string_view path);
[[nodiscard]] std::string base_name(std::string_view path);

// Whether a clean path is `folder` or lies below it.
[[nodiscard]] bool is_within(std::string_view path, std::string_view folder);

}  // namespace vnpu
