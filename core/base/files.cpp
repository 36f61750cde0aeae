#include "core/base/files.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

UniqueFd create_exclusive(const std::string& path) {
  return UniqueFd(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

Error too_large(std::string_view name, std::size_t limit) {
  return {fmt::format("cannot read {}", name), fmt::format("it is larger than {}", format_bytes(limit)),
          "check that it is the right file, and make it smaller"};
}

}  // namespace

std::string read_open_file(int fd, std::string_view name, std::size_t limit) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) throw os_error("read", name);
  if (!S_ISREG(status.st_mode)) {
    throw Error(fmt::format("cannot read {}", name), "it is not a regular file", "put a plain file there");
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size > limit) throw too_large(name, limit);

  // The size is only a hint: files in /proc report none, and any file can grow.
  std::string bytes(std::max<std::size_t>(size + 1, 1024), '\0');
  std::size_t filled = 0;
  while (true) {
    const ssize_t count = ::read(fd, &bytes[filled], bytes.size() - filled);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw os_error("read", name);
    filled += count;
    if (filled > limit) throw too_large(name, limit);
    if (count == 0 || filled == size) break;
    if (filled == bytes.size()) bytes.resize(std::min(filled * 2, limit + 1));
  }
  bytes.resize(filled);
  return bytes;
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (fd) return read_open_file(fd.get(), path, limit);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  throw os_error("read", path);
}

void write_all(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw os_error("write", name);
    bytes.remove_prefix(count);
  }
}

void write_new_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const UniqueFd fd = create_exclusive(path);
  if (!fd || ::fchmod(fd.get(), mode) != 0) throw os_error("create", path);
  write_all(fd.get(), bytes, path);
}

void replace_file(const std::string& path, std::string_view bytes, mode_t mode_if_new, Durability survives) {
  std::string sibling = path + ".XXXXXX";
  const UniqueFd fd(::mkostemp(sibling.data(), O_CLOEXEC));
  if (!fd) throw os_error("write", path);
  try {
    const auto old = stat_path(path);
    const bool other_owner = old && (old->st_uid != ::geteuid() || old->st_gid != ::getegid());
    if (other_owner && ::fchown(fd.get(), old->st_uid, old->st_gid) != 0) throw os_error("write", path);
    if (::fchmod(fd.get(), old ? old->st_mode & 07777 : mode_if_new) != 0) throw os_error("write", path);
    write_all(fd.get(), bytes, path);
    if (survives == Durability::power_loss && ::fsync(fd.get()) != 0) throw os_error("write", path);
    if (::rename(sibling.c_str(), path.c_str()) != 0) throw os_error("replace", path);
  } catch (...) {
    ::unlink(sibling.c_str());
    throw;
  }
  if (survives == Durability::power_loss) sync_directory(parent_path(path));
}

void sync_directory(const std::string& path) {
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd || ::fsync(fd.get()) != 0) throw os_error("write", path);
}

void make_directories(const std::string& path, mode_t mode) {
  int result = ::mkdir(path.c_str(), mode);
  if (result != 0 && errno == ENOENT && parent_path(path) != path) {
    make_directories(parent_path(path), 0755);
    result = ::mkdir(path.c_str(), mode);
  }
  if (result != 0 && errno == EEXIST) return;
  // The engine's umask must not decide what a container's users can read.
  if (result != 0 || ::chmod(path.c_str(), mode) != 0) throw os_error("create", path);
}

bool remove_tree(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return !error || error == std::errc::no_such_file_or_directory;
}

// std::filesystem makes a parsed path of each entry, and every NPU start lists /dev and the leases.
std::vector<std::string> list_directory(const std::string& path, MarkDirectories mark) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path.c_str()), ::closedir);
  if (!directory && (errno == ENOENT || errno == ENOTDIR)) return {};
  if (!directory) throw os_error("list", path);
  std::vector<std::string> names;
  errno = 0;
  for (const dirent* entry = nullptr; (entry = ::readdir(directory.get())) != nullptr; errno = 0) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    names.emplace_back(name);
    if (mark == MarkDirectories::with_slash && entry->d_type == DT_DIR) names.back() += '/';
  }
  if (errno != 0) throw os_error("list", path);
  std::ranges::sort(names);
  return names;
}

std::optional<struct stat> stat_path(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

std::optional<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
  if (length < 0) return std::nullopt;
  return std::string(target.data(), length);
}

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  if (::realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

// The shim cleans the path of every mount of every container, and lexically_normal is several times slower.
std::string clean_path(std::string_view path) {
  std::string result;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part == "..") {
      result.resize(result.empty() ? 0 : result.rfind('/'));
    } else if (!part.empty() && part != ".") {
      result.append("/").append(part);
    }
  }
  return result.empty() ? "/" : result;
}

std::string parent_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

bool is_within(std::string_view path, std::string_view folder) {
  return folder == "/" ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

}  // namespace vnpu
