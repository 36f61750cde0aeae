#include "core/lease/store.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/waiting.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_lease_bytes = 256 << 10;
constexpr std::size_t lease_id_length = 32;
constexpr std::size_t longest_link_target = 1023;  // On XFS; ext4 allows 4095.
constexpr std::chrono::seconds store_lock_wait{60};

// FNV-1a. It is part of the stored format.
std::string label_hash(const std::string& container) {
  std::uint32_t hash = 2166136261U;
  for (const char c : container) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return fmt::format("{:08x}", hash);
}

bool is_lease_name(std::string_view name) {
  const std::string_view ending = name.substr(std::min(lease_id_length, name.size()));
  return is_lease_id(name.substr(0, lease_id_length)) && (ending == ".json" || ending == ".spare");
}

Lease decode_lease_with_id(std::string_view text, const std::string& id, const std::string& path) {
  Lease lease = decode_lease(text, path);
  if (lease.id != id) throw Error("cannot read " + path, "it holds another lease", "run 'vnpuctl doctor'");
  return lease;
}

bool written_before_boot(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) != 0 ||
         status.st_ctime + static_cast<std::time_t>(seconds_since_boot()) < std::time(nullptr);
}

}  // namespace

std::string new_lease_id(const std::string& container) {
  std::array<std::uint32_t, 3> random{};
  const UniqueFd source(::open("/dev/urandom", O_RDONLY | O_CLOEXEC));
  if (::read(source.get(), random.data(), sizeof random) != sizeof random)
    throw os_error("read", "/dev/urandom");
  return fmt::format("{}{:08x}{:08x}{:08x}", label_hash(container), random[0], random[1], random[2]);
}

bool is_lease_id(std::string_view text) {
  return text.size() == lease_id_length &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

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
  const bool locked = wait_until(wait, [&] {
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK && errno != EINTR) throw os_error("lock", path);
    return false;
  });
  return locked ? std::move(lock) : UniqueFd();
}

UniqueFd LeaseStore::lock() const {
  UniqueFd lock = take_lock("leases", store_lock_wait);
  if (!lock) {
    throw Error("cannot lock the leases",
                fmt::format("another process has held them for {} s", store_lock_wait.count()),
                fmt::format("find it with 'fuser {}/locks/leases'", folder_));
  }
  return lock;
}

UniqueFd LeaseStore::lock_chip(int chip, std::chrono::seconds wait) const {
  return take_lock(fmt::format("chip-{}", chip), wait);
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
  if (damaged) listing.damaged.push_back(*damaged);
}

LeaseListing LeaseStore::list() const {
  LeaseListing listing;
  for (const std::string& id : ids()) read_into(id, listing);
  return listing;
}

std::optional<Lease> LeaseStore::find(const std::string& id) const {
  LeaseListing listing;
  if (is_lease_id(id)) read_into(id, listing);
  if (listing.leases.empty()) return std::nullopt;
  return std::move(listing.leases.front());
}

std::vector<Lease> LeaseStore::labelled(const std::string& container) const {
  const std::string hash = label_hash(container);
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
    lease.environment = {};
    lease.runtime_root.clear();
    if (lease.slice) lease.slice->last_failure.clear();
    text = encode_lease(lease);
  }
  const std::string link = spare_link(lease.id);
  const std::string next = link + ".new";
  ::unlink(next.c_str());
  const int result = ::symlink(text.c_str(), next.c_str());
  // No spare is better than a stale one, which would name the wrong holder.
  if (result != 0 && errno == ENAMETOOLONG && (::unlink(link.c_str()) == 0 || errno == ENOENT)) return;
  if (result != 0 || ::rename(next.c_str(), link.c_str()) != 0) throw os_error("write", lease_file(lease.id));
}

void LeaseStore::write(const Lease& lease) const {
  const std::string text = encode_lease(lease);
  make_directories(folder_ + "/leases", 0700);
  // Until there is a slice or a container, losing the lease only fails a start.
  if (lease.slice || lease.holder.is_container) write_spare(lease, text);
  // The driver restores slices after a power cut. Any other lease is void by then.
  replace_file(lease_file(lease.id), text, 0600,
               lease.slice ? Durability::power_loss : Durability::process_crash);
}

void LeaseStore::remove(const std::string& id) const {
  // The record goes last, so that whatever a kill leaves is found again.
  for (const std::string& path : {container_folder(id), spare_link(id), lease_file(id)}) {
    if (!remove_tree(path)) throw os_error("remove", path);
  }
}

void LeaseStore::sweep_debris() const {
  for (const std::string& name : list_directory(folder_ + "/leases")) {
    const bool half_written = is_lease_id(name.substr(0, lease_id_length)) && !is_lease_name(name);
    if (half_written) remove_tree(fmt::format("{}/leases/{}", folder_, name));
  }
  for (const DamagedLease& lease : list().damaged) {
    if (!lease.newer_format && written_before_boot(lease_file(lease.id))) remove(lease.id);
  }
  const std::vector<std::string> known = ids();
  for (const std::string& id : list_directory(folder_ + "/containers")) {
    if (!std::ranges::binary_search(known, id) && written_before_boot(container_folder(id)))
      remove_tree(container_folder(id));
  }
}

}  // namespace vnpu
