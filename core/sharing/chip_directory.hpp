#pragma once

#include <optional>
#include <string>

#include "abi/sharing_format.hpp"
#include "core/base/unique_fd.hpp"
#include "core/sharing/paths.hpp"

namespace vnpu {

// This class edits the policy and the slots of one device, and keeps other editors out while it exists.
class ChipDirectory {
 public:
  explicit ChipDirectory(int device);

  // Returns the slot's number. The first call since the host started mounts the tmpfs and makes the files.
  std::size_t take_slot(const std::string& lease_id, const SharingTerms& terms);
  void set_terms(const std::string& lease_id, const SharingTerms& terms);
  void free_slot(const std::string& lease_id);

 private:
  void create_files();
  [[nodiscard]] std::optional<std::size_t> slot_of(const std::string& lease_id) const;
  [[nodiscard]] std::string page_path(std::size_t slot) const;
  [[nodiscard]] bool reset_page(std::size_t slot) const;
  void publish(std::size_t slot, std::int64_t terms);

  int device_;
  UniqueFd lock_;
  sharing_v1::Policy<sharing_v1::PlainWord> policy_{};
};

}  // namespace vnpu
