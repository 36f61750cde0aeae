// Records the end of many containers as the product does, and prints what each record took in microseconds.
//
//     fill-usage-record RECORDS NAMES
//
// The containers have NAMES different names. A quarter of the names are those of pods.

#include <chrono>
#include <cstdio>
#include <ctime>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/lease/store.hpp"
#include "core/usage/record.hpp"

namespace vnpu::bench {
namespace {

Lease ended_lease(std::uint64_t number, std::uint64_t name, const Holder& holder) {
  const std::uint64_t scattered = number * 0x9e3779b97f4a7c15;
  const int chip = static_cast<int>(number % 8);
  Lease lease{.id = fmt::format("{:016x}{:016x}", scattered, number), .holder = holder};
  lease.devices = {{.id = chip, .memory_limit = (number % 3) << 33, .pool = chip < 4 ? "dev" : "train"}};
  lease.container = lease.id + lease.id;
  lease.name = fmt::format("job-{}", name);
  if (name % 4 == 0) lease.pod = {fmt::format("team-{}", name % 50), lease.name, "", "main"};
  lease.created = std::time(nullptr) - static_cast<std::int64_t>(scattered % 86400);
  return lease;
}

void fill_record(std::uint64_t records, std::uint64_t names) {
  Holder holder = this_process_as_holder();
  holder.is_container = true;
  const auto began = std::chrono::steady_clock::now();
  for (std::uint64_t number = 0; number < records; ++number)
    record_lease_end(state_folder, ended_lease(number, number % names, holder));
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - began;
  std::printf("%.2f\n", taken.count() / static_cast<double>(records));
}

}  // namespace
}  // namespace vnpu::bench

int main(int argc, char** argv) {
  const std::uint64_t records = argc == 3 ? vnpu::parse_unsigned(argv[1]).value_or(0) : 0;
  const std::uint64_t names = argc == 3 ? vnpu::parse_unsigned(argv[2]).value_or(0) : 0;
  if (records == 0 || names == 0) {
    std::fputs("usage: fill-usage-record RECORDS NAMES\n", stderr);
    return 2;
  }
  vnpu::bench::fill_record(records, names);
  return 0;
}
