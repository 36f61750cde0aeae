#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace vnpu {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline constexpr std::uint64_t mib = 1ULL << 20;
inline constexpr std::uint64_t gib = 1ULL << 30;

// The line that an action is refused with, or "accepted".
template <class Action>
std::string refusal_of(const Action& action) {
  try {
    (void)action();
    return "accepted";
  } catch (const Error& error) {
    return error.what();
  }
}

inline std::string fixture(const std::string& name) {
  return read_file(std::string(VNPU_SOURCE_DIR) + "/" + name, 1 << 20).value();
}

class ScratchFolder {
 public:
  // In memory where possible, because leases with a slice are synced.
  ScratchFolder() : path_((stat_path("/dev/shm") ? "/dev/shm/" : testing::TempDir()) + "vnpu-test.XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw os_error("create", path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_tree(path_); }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  void write(const std::string& name, std::string_view text) const {
    make_directories(parent_path(*this / name), 0755);
    replace_file(*this / name, text, 0644);
  }

  void link(const std::string& name, const std::string& target) const {
    make_directories(parent_path(*this / name), 0755);
    if (::symlink(target.c_str(), (*this / name).c_str()) != 0) throw os_error("create", name);
  }

 private:
  std::string path_;
};

}  // namespace vnpu
