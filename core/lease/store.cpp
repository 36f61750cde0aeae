#include "core/lease/store.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/lease/file_lock.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_lease_bytes = 256 << 10;
constexpr std::size_t longest_link_target = 1023;  // On XFS; ext4 allows 4095.
constexpr std::chrono::seconds store_lock_wait{60};
// Up to this many leases are read by every start, which then also removes those that have ended.
constexpr std::size_t few_leases = 32;

bool is_lease_name(std::string_view name) {
  const std::string_view ending = name.substr(std::min(lease_id_length, name.size()));
  return is_lease_id(name.substr(0, lease_id_length)) && (ending == ".json" || ending == ".spare");
}

Lease decode_lease_with_id(std::string_view text, const std::string& id, const std::string& path) {
  Lease lease = decode_lease(text, path);
  if (lease.id != id) throw Error("cannot read " + path, "it holds another lease", "run 'vnpuctl doctor'");
  return lease;
}

void replace_link(const std::string& link, const std::string& target) {
  const std::string next = link + ".new";
  ::unlink(next.c_str());
  if (::symlink(target.c_str(), next.c_str()) != 0 || ::rename(next.c_str(), link.c_str()) != 0)
    throw os_error("write", link);
}

void sync_file(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || ::fsync(file.get()) != 0) throw os_error("write", path);
}

}  // namespace

std::string LeaseStore::container_folder(const std::string& id) const {
  return fmt::format("{}/containers/{}", folder_, id);
}

std::string LeaseStore::lease_file(const std::string& id) const {
  return fmt::format("{}/leases/{}.json", folder_, id);
}

std::string LeaseStore::spare_link(const std::string& id) const {
  return fmt::format("{}/leases/{}.spare", folder_, id);
}

UniqueFd LeaseStore::take_lock(const std::string& name, std::chrono::seconds wait) const {
  const std::string path = fmt::format("{}/locks/{}", folder_, name);
  const auto open_lock = [&] { return UniqueFd(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)); };
  UniqueFd lock = open_lock();
  if (!lock && errno == ENOENT) {
    for (const char* part : {"", "/locks"}) make_directories(folder_ + part, 0700);
    lock = open_lock();
  }
  if (!lock) throw os_error("lock", path);
  return lock_file(lock.get(), path, wait) ? std::move(lock) : UniqueFd();
}

UniqueFd LeaseStore::lock() const {
  UniqueFd lock = take_lock("leases", store_lock_wait);
  if (!lock) throw Error(held_too_long(folder_ + "/locks/leases", store_lock_wait));
  return lock;
}

UniqueFd LeaseStore::lock_slice(int id, std::chrono::seconds wait) const {
  return take_lock(fmt::format("slice-{}", id), wait);
}

std::vector<std::string> LeaseStore::ids() const {
  std::vector<std::string> found;
  for (std::string& name : list_directory(folder_ + "/leases")) {
    if (!is_lease_name(name)) continue;
    name.resize(lease_id_length);
    if (found.empty() || found.back() != name) found.push_back(std::move(name));
  }
  return found;
}

void LeaseStore::read_into(const std::string& id, LeaseListing& listing) const {
  std::optional<DamagedLease> damaged;
  const auto decodes = [&](const std::string& path, const auto& read) {
    std::optional<std::string> text;
    try {
      text = read(path);
      if (text) listing.leases.push_back(decode_lease_with_id(*text, id, path));
      return text.has_value();
    } catch (const Error& error) {
      if (!damaged) damaged = {id, error.what()};
      damaged->newer_format |= text && is_newer_lease(*text);
      return false;
    }
  };
  if (decodes(lease_file(id), [](const std::string& path) { return read_file(path, max_lease_bytes); }))
    return;
  if (!(damaged && damaged->newer_format) && decodes(spare_link(id), read_link)) return;
  if (!damaged) return;
  // The first release wrote no such link, so without one nothing is proved.
  const std::optional<std::string> noted_boot = read_link(boot_link());
  damaged->has_ended = !damaged->newer_format && noted_boot && noted_boot != current_boot_id();
  listing.damaged.push_back(*damaged);
}

LeaseListing LeaseStore::list() const {
  LeaseListing listing;
  for (const std::string& id : ids()) read_into(id, listing);
  return listing;
}

LeaseListing LeaseStore::list_near(const std::vector<int>& chips,
                                   const std::function<bool(const std::string&)>& is_wanted) const {
  const std::vector<std::string> all = ids();
  LeaseListing listing;
  for (const std::string& id : all) {
    const std::optional<int> chip = chip_in_lease_id(id);
    if (all.size() <= few_leases || !chip || std::ranges::count(chips, *chip) != 0 ||
        (is_wanted && is_wanted(id)))
      read_into(id, listing);
  }
  return listing;
}

std::optional<Lease> LeaseStore::find(const std::string& id) const {
  LeaseListing listing;
  if (is_lease_id(id)) read_into(id, listing);
  if (listing.leases.empty()) return std::nullopt;
  return std::move(listing.leases.front());
}

std::vector<Lease> LeaseStore::labelled(const std::string& container) const {
  const std::string hash = lease_id_prefix(container);
  LeaseListing listing;
  for (const std::string& id : ids()) {
    if (id.starts_with(hash)) read_into(id, listing);
  }
  std::erase_if(listing.leases, [&](const Lease& lease) { return lease.container != container; });
  return std::move(listing.leases);
}

void LeaseStore::write_spare(Lease lease, std::string text) const {
  if (text.size() > longest_link_target) {
    lease.pod.reset();
    lease.name.clear();
    lease.environment = {};
    lease.runtime_root.clear();
    if (lease.slice) lease.slice->last_failure.clear();
    text = encode_lease(lease);
  }
  const std::string link = spare_link(lease.id);
  // No spare is better than a stale one, which would name the wrong holder.
  if (text.size() <= longest_link_target) {
    replace_link(link, text);
  } else if (::unlink(link.c_str()) != 0 && errno != ENOENT) {
    throw os_error("remove", link);
  }
}

void LeaseStore::write(const Lease& lease) const {
  const std::string text = encode_lease(lease);
  make_directories(folder_ + "/leases", 0700);
  // Until there is a slice or a container, losing the lease only fails a start.
  if (lease.slice || lease.holder.is_container) write_spare(lease, text);
  replace_file(lease_file(lease.id), text, 0600);
}

void LeaseStore::sync(const std::string& id) const {
  sync_file(lease_file(id));
  sync_directory(folder_ + "/leases");
}

bool LeaseStore::replace(const Lease& lease, const std::function<bool(const Lease&)>& may_replace) const {
  const std::string text = encode_lease(lease);
  const std::string file = lease_file(lease.id);
  const std::string staged = fmt::format("{}.{}", file, ::getpid());
  bool replaced = false;
  try {
    ::unlink(staged.c_str());
    write_new_file(staged, text, 0600);
    // The driver restores slices after a power cut. Any other lease is void by then.
    if (lease.slice) sync_file(staged);
    const UniqueFd held = lock();
    if (const std::optional<Lease> stored = find(lease.id); stored && may_replace(*stored)) {
      write_spare(lease, text);
      if (::rename(staged.c_str(), file.c_str()) != 0) throw os_error("replace", file);
      replaced = true;
    }
  } catch (...) {
    ::unlink(staged.c_str());
    throw;
  }
  if (!replaced) ::unlink(staged.c_str());
  if (replaced && lease.slice) sync_directory(folder_ + "/leases");
  return replaced;
}

void LeaseStore::remove(const std::string& id) const {
  // The record goes last, so that whatever a kill leaves is found again.
  for (const std::string& path : {container_folder(id), spare_link(id), lease_file(id)}) {
    if (!remove_tree(path)) throw os_error("remove", path);
  }
}

void LeaseStore::note_boot() const {
  const std::optional<std::string> noted = read_link(boot_link());
  if (noted == current_boot_id()) return;
  if (noted) {
    for (const DamagedLease& lease : list().damaged) {
      if (lease.has_ended) remove(lease.id);
    }
    const std::vector<std::string> known = ids();
    for (const std::string& id : list_directory(folder_ + "/containers")) {
      if (!std::ranges::binary_search(known, id)) remove_tree(container_folder(id));
    }
  }
  replace_link(boot_link(), current_boot_id());
}

void LeaseStore::sweep_debris() const {
  const std::vector<std::string> known = ids();
  for (const std::string& name : list_directory(folder_ + "/leases")) {
    // While its lease exists, the file may be one that replace() is writing outside the lock.
    const std::string id = name.substr(0, lease_id_length);
    if (is_lease_id(id) && !std::ranges::binary_search(known, id))
      remove_tree(fmt::format("{}/leases/{}", folder_, name));
  }
}

}  // namespace vnpu
