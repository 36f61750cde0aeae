#include "libvnpu/compute/chip_files.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>

#include "abi/container_layout.hpp"
#include "libvnpu/common/file.hpp"
#include "libvnpu/common/truncation_guard.hpp"

namespace vnpu::limiter {
namespace {

using sharing_v1::file_bytes;
using PageCopy = sharing_v1::Page<sharing_v1::PlainWord>;
using PresenceCopy = sharing_v1::Presence<sharing_v1::PlainWord>;
using SharingPath = std::array<char, 64>;

SharingPath sharing_path(std::uint32_t device, const char* tail) {
  SharingPath path{};
  std::snprintf(path.data(), path.size(), "%s/%u%s", container_layout::sharing_folder, device, tail);
  return path;
}

SharingPath path_in_directory(std::uint32_t device, const char* name) {
  std::array<char, 16> tail{};
  std::snprintf(tail.data(), tail.size(), "/%s", name);
  return sharing_path(device, tail.data());
}

void* map_sharing_file(int descriptor, int protection) {
  void* mapping = mmap(nullptr, file_bytes, protection, MAP_SHARED, descriptor, 0);
  return mapping == MAP_FAILED ? nullptr : mapping;
}

PresenceCopy copy_of(const sharing_v1::Presence<sharing_v1::MappedWord>& mapped) {
  std::array<sharing_v1::PlainWord, sizeof(PresenceCopy) / sizeof(sharing_v1::PlainWord)> words{};
  const auto* source = reinterpret_cast<const sharing_v1::MappedWord*>(&mapped);
  for (sharing_v1::PlainWord& word : words) word = source++->load(std::memory_order_relaxed);
  return std::bit_cast<PresenceCopy>(words);
}

}  // namespace

Fault ChipFiles::open(std::uint32_t device) {
  const File page(sharing_path(device, container_layout::own_page_suffix).data(), O_RDWR);
  if (!page) return errno == ENOENT ? Fault::none : fault_of_failed_open(Fault::sharing_unavailable);
  if (policy_ == nullptr) {
    const File policy(path_in_directory(device, sharing_v1::policy_name).data(), O_RDONLY);
    if (!policy) return fault_of_failed_open(Fault::sharing_unavailable);
    if (policy.status().st_size != file_bytes) return Fault::sharing_unavailable;
    policy_ = static_cast<decltype(policy_)>(map_sharing_file(policy.fd(), PROT_READ));
    if (policy_ == nullptr) return Fault::no_host_memory;
  }
  const struct stat status = page.status();
  const auto* member = std::ranges::find_if(policy_->members, [&](const auto& each) {
    return each.page_inode == static_cast<std::int64_t>(status.st_ino);
  });
  if (policy_->format != sharing_v1::policy_magic || member == policy_->members.end() ||
      status.st_size < static_cast<off_t>(sizeof(OwnPage))) {
    return Fault::sharing_unavailable;
  }
  void* mapping = map_sharing_file(page.fd(), PROT_READ | PROT_WRITE);
  if (mapping == nullptr) return Fault::no_host_memory;
  guard_against_truncation(mapping, file_bytes);
  device_ = device;
  own_slot_ = static_cast<std::uint32_t>(member - policy_->members.begin());
  own_page_ = static_cast<OwnPage*>(mapping);
  own_page_->presence.format = sharing_v1::page_magic;
  return Fault::none;
}

void ChipFiles::take_survey(Survey& survey, bool is_quiet) {
  survey.time = now();
  survey.self =
      standing_of(own_slot_, policy_->members[own_slot_].terms, copy_of(own_page_->presence), survey.time);
  survey.neighbour_count = 0;
  const auto slots = std::clamp<std::int64_t>(policy_->slots_in_use, 0, sharing_v1::max_slots);
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    const std::int64_t terms = policy_->members[slot].terms;
    if (terms == 0 || slot == own_slot_) continue;
    PresenceCopy copy{};
    if (!is_quiet || terms >> sharing_v1::priority_shift > static_cast<int>(survey.self.priority)) {
      if (!read_page(slot, 0, &copy, sizeof copy)) copy.format = 0;
      if (copy.format != sharing_v1::page_magic) forget_descriptor_if_lost(slot);
    }
    survey.storage[survey.neighbour_count++] = standing_of(slot, terms, copy, survey.time);
  }
}

Nanos ChipFiles::neighbours_work_within(const Survey& survey, Interval interval) {
  Nanos work = 0;
  for (const Standing& neighbour : survey.neighbours()) {
    // A neighbour that was idle at the survey may have launched since.
    if (!neighbour.is_readable || (neighbour.busy_until <= interval.begin && survey.time >= interval.end))
      continue;
    sharing_v1::Spans<sharing_v1::PlainWord> spans;
    if (read_page(neighbour.slot, offsetof(PageCopy, spans), &spans, sizeof spans))
      work += work_within(spans, interval);
  }
  return std::min(work, interval.length());
}

void ChipFiles::sleep_on(const Standing& neighbour, Nanos until) {
  std::atomic<void*>& known = neighbours_[neighbour.slot].mapping;
  if (known == nullptr) {
    void* mapping = map_sharing_file(descriptor_of(neighbour.slot), PROT_READ);
    if (mapping == nullptr) return sleep_until(until);
    if (void* none = nullptr; !known.compare_exchange_strong(none, mapping)) munmap(mapping, file_bytes);
  }
  sleep_on_word(static_cast<const char*>(known.load()) + offsetof(PresenceCopy, changes), neighbour.changes,
                until);
}

// The host resets a page in place when its slot changes hands, so a descriptor serves for good.
int ChipFiles::descriptor_of(std::uint32_t slot) {
  std::atomic<int>& known = neighbours_[slot].descriptor_plus_one;
  if (known == 0) {
    std::array<char, 12> name{};
    std::snprintf(name.data(), name.size(), "%u", slot);
    File file(path_in_directory(device_, name.data()).data(), O_RDONLY);
    if (int none = 0; file && known.compare_exchange_strong(none, file.fd() + 1)) file.keep_open();
  }
  return known - 1;
}

bool ChipFiles::read_page(std::uint32_t slot, std::size_t offset, void* copy, std::size_t size) {
  return syscall(SYS_pread64, descriptor_of(slot), copy, size, offset) == static_cast<long>(size);
}

// Some programs close every descriptor that they do not know.
void ChipFiles::forget_descriptor_if_lost(std::uint32_t slot) {
  std::atomic<int>& known = neighbours_[slot].descriptor_plus_one;
  if (static_cast<std::int64_t>(status_of(known - 1).st_ino) != policy_->members[slot].page_inode) known = 0;
}

}  // namespace vnpu::limiter
