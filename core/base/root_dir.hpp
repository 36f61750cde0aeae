#pragma once

#include <optional>
#include <string>

#include "core/base/unique_fd.hpp"

namespace vnpu {

// A folder whose contents are hostile. Paths resolve as they would with it as "/", so no link leads out.
class RootDir {
 public:
  enum class Resolver { best, walk };  // `walk` is what kernels before 5.6, without openat2, get.

  explicit RootDir(const std::string& path, Resolver resolver = Resolver::best);

  // An O_PATH descriptor of what the path leads to, or none with errno set.
  [[nodiscard]] UniqueFd resolve(const std::string& path) const;

  // Where a path leads, as a path without links. Its end need not exist. The result only guides decisions:
  // every use resolves it inside the root again, so a link that appears meanwhile cannot lead out.
  [[nodiscard]] std::string locate(const std::string& path) const;

  enum class Kind { file, directory };
  // Whether the path cannot hold this kind, because the other kind is there, or a file is on the way.
  [[nodiscard]] bool has_no_room_for(Kind kind, const std::string& path) const;

  // A regular file opened for reading; none if absent. A device or FIFO is refused without being opened.
  [[nodiscard]] UniqueFd open_regular(const std::string& path) const;

  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const;

 private:
  [[nodiscard]] UniqueFd walk(const std::string& path) const;

  UniqueFd root_;
  Resolver resolver_;
};

}  // namespace vnpu
