#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>

namespace vnpu {

// Whether we run without real root. The effective uid alone does not tell: it reads 0 under rootless Podman.
[[nodiscard]] bool is_rootless();

struct CheckedPath {
  std::string resolved;  // Without links.
  struct stat status {};
  std::string flaw;  // Who else could change it, such as "/usr/local/bin has mode 0777". Empty if only root.
  std::string fix;
};

// Checks that only root can change what a host path leads to. Remembers the folders that have passed.
class PathChecker {
 public:
  enum class Owner { root, anyone };  // Of the last component. Folders and links on the way are root's.

  // Rootless, there is nothing to protect and root's files seem to be nobody's, so no path has a flaw.
  explicit PathChecker(bool rootless) : rootless_(rootless) {}

  // A checker that also trusts this user as an owner of files and directories, though not of links.
  [[nodiscard]] PathChecker also_trusting(uid_t user) const {
    PathChecker wider = *this;
    wider.trusted_user_ = user;
    return wider;
  }

  // Returns nothing if the path does not exist, or if a rootless user may not look. Throws on other errors.
  [[nodiscard]] std::optional<CheckedPath> check(const std::string& path, Owner owner = Owner::root);

  // The contents of a small host file that only root can change, or nothing if it does not exist.
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit);

  // The same for a file of the vendor's installer, which is also taken for absent in two more cases. The
  // installer closes its directories to a rootless user, and `docker run -v` leaves a directory in place of a
  // missing file.
  [[nodiscard]] std::optional<std::string> read_vendor_file(const std::string& path, std::size_t limit);

 private:
  [[nodiscard]] std::optional<CheckedPath> walk_to(const std::string& path, Owner owner,
                                                   bool closed_is_absent);

  bool rootless_;
  uid_t trusted_user_ = 0;
  std::set<std::string> safe_folders_;
};

}  // namespace vnpu
