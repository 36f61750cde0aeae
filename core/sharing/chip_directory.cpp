#include "core/sharing/chip_directory.hpp"

#include <fcntl.h>
#include <sys/mount.h>

#include <cstring>
#include <set>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/lease/file_lock.hpp"

namespace vnpu {
namespace {

using sharing_v1::file_bytes;
using sharing_v1::max_slots;

constexpr std::chrono::seconds sharing_lock_wait(10);
constexpr mode_t page_mode = 0666;  // Any user in the container may launch kernels.

template <typename Value>
std::string as_sharing_file(const Value& value) {
  std::string bytes(file_bytes, '\0');
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

std::int64_t encode_terms(const SharingTerms& terms) {
  return static_cast<std::int64_t>(terms.priority) << sharing_v1::priority_shift | terms.weight;
}

UniqueFd lock_sharing_root() {
  make_directories(sharing_root, 0700);
  UniqueFd root(::open(sharing_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!root) throw os_error("open", sharing_root);
  if (lock_file(root.get(), sharing_root, sharing_lock_wait)) return root;
  throw Error(held_too_long(sharing_root, sharing_lock_wait));
}

// A container can grow its page, so the file system itself must limit what the host stores. Every file has
// its memory from the start, and a full file system therefore harms nobody.
void mount_sharing_tmpfs(const std::string& directory) {
  make_directories(directory, 0755);
  const auto own = stat_path(directory);
  const auto parent = stat_path(sharing_root);
  if (own && parent && own->st_dev != parent->st_dev) return;
  const std::string options =
      fmt::format("mode=0755,nr_blocks={},nr_inodes={}", max_slots + 1, 2 * max_slots);
  if (::mount("vnpu-sharing", directory.c_str(), "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC,
              options.c_str()) != 0)
    throw os_error("mount a tmpfs on", directory);
}

}  // namespace

ChipDirectory::ChipDirectory(int device) : device_(device), lock_(lock_sharing_root()) {
  const std::string bytes = read_file(sharing_policy_file(device_), file_bytes).value_or("");
  if (bytes.size() == file_bytes) std::memcpy(&policy_, bytes.data(), sizeof policy_);
}

// The policy comes last, so the next process starts again if this one is killed.
void ChipDirectory::create_files() {
  mount_sharing_tmpfs(sharing_directory(device_));
  for (const std::string& name : list_directory(sharing_directory(device_)))
    remove_tree(sharing_directory(device_) + "/" + name);
  remove_tree(slot_links_directory(device_));
  make_directories(slot_links_directory(device_), 0755);
  policy_ = {.format = sharing_v1::policy_magic};
  const std::string blank(file_bytes, '\0');
  for (std::size_t slot = 0; slot < max_slots; ++slot) {
    write_new_file(page_path(slot), blank, page_mode);
    const auto status = stat_path(page_path(slot));
    if (!status) throw os_error("read", page_path(slot));
    policy_.members.at(slot).page_inode = static_cast<std::int64_t>(status->st_ino);
  }
  write_new_file(sharing_policy_file(device_), as_sharing_file(policy_), 0644);
}

std::size_t ChipDirectory::take_slot(const std::string& lease_id, const SharingTerms& terms) {
  if (policy_.format != sharing_v1::policy_magic) create_files();
  free_slot(lease_id);
  std::set<std::optional<std::size_t>> taken;
  for (const std::string& other : list_directory(slot_links_directory(device_))) taken.insert(slot_of(other));
  for (std::size_t slot = 0; slot < max_slots; ++slot) {
    if (taken.contains(slot) || !reset_page(slot)) continue;
    const std::string link = slot_link(device_, lease_id);
    if (::symlink(page_path(slot).c_str(), link.c_str()) != 0) throw os_error("create", link);
    publish(slot, encode_terms(terms));
    return slot;
  }
  throw Error(
      fmt::format("cannot share the time of NPU {}", device_),
      fmt::format("all its {} places for containers with a cap, weight or priority are taken", max_slots),
      "end one of them, or use another chip", RefusalKind::no_room);
}

void ChipDirectory::set_terms(const std::string& lease_id, const SharingTerms& terms) {
  if (const auto slot = slot_of(lease_id)) publish(*slot, encode_terms(terms));
}

// The link goes last, so that a slot which is still in the policy can always be found and freed.
void ChipDirectory::free_slot(const std::string& lease_id) {
  if (const auto slot = slot_of(lease_id)) publish(*slot, 0);
  ::unlink(slot_link(device_, lease_id).c_str());
}

std::optional<std::size_t> ChipDirectory::slot_of(const std::string& lease_id) const {
  if (policy_.format != sharing_v1::policy_magic) return std::nullopt;
  const auto target = read_link(slot_link(device_, lease_id));
  const auto slot = target ? parse_unsigned(base_name(*target)) : std::nullopt;
  return slot && *slot < max_slots ? std::optional<std::size_t>(*slot) : std::nullopt;
}

std::string ChipDirectory::page_path(std::size_t slot) const {
  return fmt::format("{}/{}", sharing_directory(device_), slot);
}

// Neighbours keep the file open, so it is reset in place. Its last container may have changed its size, owner
// or mode, and a page that cannot be put right is passed over.
bool ChipDirectory::reset_page(std::size_t slot) const {
  const UniqueFd page(::open(page_path(slot).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  const std::string blank = as_sharing_file(sharing_v1::page_magic);
  return page && ::fchown(page.get(), 0, 0) == 0 && ::fchmod(page.get(), page_mode) == 0 &&
         ::ftruncate(page.get(), file_bytes) == 0 &&
         ::write(page.get(), blank.data(), blank.size()) == static_cast<ssize_t>(blank.size());
}

// Containers have the policy mapped, so it is written in place.
void ChipDirectory::publish(std::size_t slot, std::int64_t terms) {
  policy_.members.at(slot).terms = terms;
  policy_.slots_in_use = max_slots;
  while (policy_.slots_in_use > 0 && policy_.members.at(policy_.slots_in_use - 1).terms == 0)
    --policy_.slots_in_use;
  const UniqueFd file(::open(sharing_policy_file(device_).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) throw os_error("open", sharing_policy_file(device_));
  write_all(file.get(), as_sharing_file(policy_), sharing_policy_file(device_));
}

}  // namespace vnpu
