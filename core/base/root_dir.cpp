#include "core/base/root_dir.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <climits>
#include <cstdint>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/path_walk.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

// From linux/openat2.h, which the oldest supported systems lack.
constexpr long openat2_call = 437;
constexpr std::uint64_t resolve_no_magiclinks = 0x02;
constexpr std::uint64_t resolve_in_root = 0x10;
struct OpenHow {
  std::uint64_t flags, mode, resolve;
};

constexpr std::size_t deepest_walk = 256;

UniqueFd failed_with(int code) {
  errno = code;
  return {};
}

std::string container_file(const std::string& path) { return fmt::format("the container's {}", path); }

}  // namespace

RootDir::RootDir(const std::string& path, Resolver resolver)
    : root_(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)), resolver_(resolver) {
  if (!root_) throw os_error("open", path);
}

UniqueFd RootDir::resolve(const std::string& path) const {
  if (resolver_ == Resolver::best) {
    const OpenHow how{
        .flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = resolve_in_root | resolve_no_magiclinks};
    UniqueFd fd(static_cast<int>(::syscall(openat2_call, root_.get(), path.c_str(), &how, sizeof how)));
    // EPERM comes from syscall filters that predate the call, EAGAIN from a rename anywhere on the host.
    if (fd || (errno != ENOSYS && errno != EPERM && errno != EAGAIN)) return fd;
  }
  return walk(path);
}

bool RootDir::has_no_room_for(Kind kind, const std::string& path) const {
  const UniqueFd found = resolve(path);
  if (!found) return errno == ENOTDIR;
  struct stat status {};
  return ::fstat(found.get(), &status) == 0 && S_ISDIR(status.st_mode) != (kind == Kind::directory);
}

// ".." returns to a descriptor already held, so moving a folder meanwhile cannot lead above the root.
UniqueFd RootDir::walk(const std::string& path) const {
  std::vector<UniqueFd> trail;
  PathWalk steps(path);
  while (const auto name = steps.next()) {
    const int here = trail.empty() ? root_.get() : trail.back().get();
    struct stat status {};
    if (::fstatat(here, ".", &status, 0) != 0) return {};
    if (*name == ".." && !trail.empty()) trail.pop_back();
    if (*name == "." || *name == "..") continue;

    UniqueFd next(::openat(here, name->c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!next || ::fstat(next.get(), &status) != 0) return {};
    if (!S_ISLNK(status.st_mode)) {
      if (trail.size() == deepest_walk) return failed_with(ENAMETOOLONG);
      trail.push_back(std::move(next));
      continue;
    }
    std::array<char, PATH_MAX> target{};
    const ssize_t length = ::readlinkat(next.get(), "", target.data(), target.size());
    if (length < 0) return {};
    if (!steps.follow(std::string_view(target.data(), length))) return failed_with(ELOOP);
    if (target[0] == '/') trail.clear();
  }
  return trail.empty() ? UniqueFd(::fcntl(root_.get(), F_DUPFD_CLOEXEC, 0)) : std::move(trail.back());
}

std::string RootDir::locate(const std::string& path) const {
  std::string here = "/";
  PathWalk steps(path);
  for (std::size_t count = 0; const auto name = steps.next(); ++count) {
    const UniqueFd directory = resolve(here);
    std::array<char, PATH_MAX> target{};
    const ssize_t length =
        directory ? ::readlinkat(directory.get(), name->c_str(), target.data(), target.size()) : 0;
    if (count == deepest_walk || (length > 0 && !steps.follow(std::string_view(target.data(), length)))) {
      throw Error(fmt::format("cannot use {} in the container", quote(path)),
                  "its links form a loop, or are too many", "correct the image", RefusalKind::bad_request);
    }
    if (length <= 0) here = clean_path(fmt::format("{}/{}", here, *name));
    if (target[0] == '/') here = "/";
  }
  return here;
}

UniqueFd RootDir::open_regular(const std::string& path) const {
  const std::string name = container_file(path);
  const UniqueFd found = resolve(path);
  if (!found && (errno == ENOENT || errno == ENOTDIR)) return {};
  struct stat status {};
  if (!found || ::fstat(found.get(), &status) != 0) throw os_error("read", name);
  if (!S_ISREG(status.st_mode)) {
    throw Error("cannot read " + name, "it is not a regular file", "remove it, or put a plain file there");
  }
  // Through the descriptor, not the name, which may lead elsewhere by now.
  const std::string same_file = fmt::format("/proc/self/fd/{}", found.get());
  UniqueFd file(::open(same_file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) throw os_error("read", name);
  return file;
}

std::optional<std::string> RootDir::read(const std::string& path, std::size_t limit) const {
  const UniqueFd file = open_regular(path);
  if (!file) return std::nullopt;
  return read_open_file(file.get(), container_file(path), limit);
}

}  // namespace vnpu
