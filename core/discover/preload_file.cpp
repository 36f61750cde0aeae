#include "core/discover/preload_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "abi/container_layout.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/request/request.hpp"

namespace vnpu {
namespace {

Error cannot_preload(std::string_view cause, std::string_view fix) {
  return bad_request("cannot enforce the limit", cause, fix);
}

bool preloads(const std::string& text, const std::string& library) {
  return std::ranges::any_of(split(text, "\n"), [&](std::string_view line) {
    return std::ranges::count(split(line.substr(0, line.find('#')), " \t:"), library) != 0;
  });
}

// Reads through a descriptor from O_PATH, so that the file that was examined is the one that is read.
EarlierPreload read_examined(const UniqueFd& found, const struct stat& status) {
  const std::string name = fmt::format("the container's {}", preload_file);
  if (!S_ISREG(status.st_mode))
    throw bad_request("cannot read " + name, "it is not a regular file",
                      "remove it, or put a plain file there");
  if ((status.st_mode & S_IROTH) == 0) return {.is_private = status.st_size != 0};
  const UniqueFd file(
      ::open(fmt::format("/proc/self/fd/{}", found.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) throw os_error("read", name);
  return {.text = read_open_file(file.get(), name, max_preload_bytes)};
}

// Goes from a directory down to the preload file and follows no link. `here` is the directory's path in the
// container, and `below` the rest.
EarlierPreload read_below(UniqueFd directory, std::string here, const std::string& below) {
  struct stat status {};
  if (::fstat(directory.get(), &status) != 0) return {};
  for (const std::string_view name : split(below, "/")) {
    if (!S_ISDIR(status.st_mode))
      throw cannot_preload(fmt::format("the container's {} is not a directory", quote(here)), "make it one");
    // The owner's and the group's bits count too, because they override the others' for those users.
    if ((status.st_mode & 0111) != 0111 && here != "/") {
      throw cannot_preload(
          fmt::format("the container's {} has mode {:04o}, so not every user's programs could read {}",
                      quote(here), status.st_mode & 07777, preload_file),
          "let all users enter that directory, with 'chmod a+x'");
    }
    here = clean_path(fmt::format("{}/{}", here, name));
    directory =
        UniqueFd(::openat(directory.get(), std::string(name).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!directory && errno == ENOENT) return {};
    if (!directory || ::fstat(directory.get(), &status) != 0)
      throw os_error("read", "the container's " + here);
    if (S_ISLNK(status.st_mode)) {
      throw cannot_preload(fmt::format("{} is a link in a volume, and those are not followed", quote(here)),
                           "remove the link, or put a plain file there");
    }
  }
  return read_examined(directory, status);
}

EarlierPreload read_from_mount(const Mount& mount) {
  if (!mount.is_bind() || mount.source == "/dev/null") return {};
  UniqueFd source(::open(mount.source.c_str(), O_PATH | O_CLOEXEC));
  struct stat status {};
  if (!source || ::fstat(source.get(), &status) != 0) return {};
  if (mount.destination == preload_file) {
    // Engines put a directory where a mount's source is missing. Our mount takes the place of that one.
    return S_ISDIR(status.st_mode) ? EarlierPreload() : read_examined(source, status);
  }
  EarlierPreload earlier = read_below(std::move(source), mount.destination,
                                      std::string(preload_file).substr(mount.destination.size()));
  earlier.is_replaceable = true;
  return earlier;
}

// The runtime puts our mount where the image's links lead, and another mount could hide it there.
EarlierPreload read_from_image(const Container& container) {
  const RootDir root(container.rootfs);
  const std::string place = root.locate(preload_file);
  const auto holds_place = [&](const char* directory) { return is_within(place, directory); };
  if (container.mounts_over(place) ||
      std::ranges::any_of(
          std::array{"/dev", "/proc", "/sys", "/usr/local/Ascend/driver", container_layout::folder},
          holds_place)) {
    throw cannot_preload(
        fmt::format("the image's links lead {} to {}, which is part of a mount", preload_file, quote(place)),
        "remove the link from the image");
  }
  EarlierPreload earlier = read_below(root.resolve("/"), "/", place);
  earlier.is_replaceable = place != preload_file;
  return earlier;
}

}  // namespace

EarlierPreload find_earlier_preload(const Container& container) {
  if (const Mount* mount = container.mount_holding(preload_file)) return read_from_mount(*mount);
  return container.rootfs.empty() ? EarlierPreload() : read_from_image(container);
}

bool mounts_preloaded_library(const Container& container, const std::string& library) {
  const Mount* preload = container.mount_holding(preload_file);
  const Mount* holder = container.mount_holding(library);
  if (preload == nullptr || holder == nullptr || !holder->is_bind()) return false;
  try {
    const UniqueFd file =
        holder->destination == library
            ? RootDir("/").open_regular(holder->source)
            : RootDir(holder->source).open_regular(library.substr(holder->destination.size()));
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0) return false;
    // The loader only warns of a library that the user cannot read.
    const bool readable = container.runs_as_root || (status.st_mode & S_IROTH) != 0;
    return readable && preloads(read_from_mount(*preload).text, library);
  } catch (const Error&) {
    return false;  // Engines put a directory where a mount's source is missing.
  }
}

bool preload_is_intact(const RootDir& root, const std::vector<GrantedDevice>& devices) {
  if (std::ranges::none_of(devices, &GrantedDevice::is_limited)) return true;
  try {
    const std::string text = root.read(preload_file, 2 * max_preload_bytes).value_or("");
    return std::ranges::all_of(devices, [&](const GrantedDevice& device) {
      return (device.memory_limit == 0 || preloads(text, container_layout::memory_library)) &&
             ((device.compute_percent == 0 && device.weight == 0) ||
              preloads(text, container_layout::compute_library));
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace vnpu
