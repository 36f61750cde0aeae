#include "core/lease/lease_id.hpp"

#include <fcntl.h>

#include <charconv>
#include <cstdint>

#include "core/base/error.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

constexpr std::size_t label_hash_digits = 8;
constexpr std::string_view chip_mark = "c41b1d";
constexpr int no_single_chip = 0xff;

}  // namespace

// The hash is FNV-1a. It is part of the stored format.
std::string lease_id_prefix(const std::string& container) {
  std::uint32_t hash = 2166136261U;
  for (const char c : container) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return fmt::format("{:08x}", hash);
}

std::string new_lease_id(const std::string& container, std::optional<int> only_chip) {
  std::uint64_t random = 0;
  const UniqueFd source(::open("/dev/urandom", O_RDONLY | O_CLOEXEC));
  if (::read(source.get(), &random, sizeof random) != sizeof random) throw os_error("read", "/dev/urandom");
  return fmt::format("{}{}{:02x}{:016x}", lease_id_prefix(container), chip_mark,
                     only_chip.value_or(no_single_chip), random);
}

bool is_lease_id(std::string_view text) {
  return text.size() == lease_id_length &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<int> chip_in_lease_id(std::string_view id) {
  if (id.size() != lease_id_length || id.substr(label_hash_digits, chip_mark.size()) != chip_mark)
    return std::nullopt;
  const std::string_view digits = id.substr(label_hash_digits + chip_mark.size(), 2);
  int chip = no_single_chip;
  std::from_chars(digits.begin(), digits.end(), chip, 16);
  return chip == no_single_chip ? std::nullopt : std::optional(chip);
}

}  // namespace vnpu
