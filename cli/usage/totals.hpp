#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <string>

#include "core/lease/store.hpp"
#include "core/usage/record.hpp"

namespace vnpu {

struct TimeSpan {
  std::int64_t since = 0;  // Both are Unix times.
  std::int64_t until = 0;
};

struct Use {
  double chip_hours = 0;  // Each chip or slice counts as one, whether or not others share it.
  double gib_hours = 0;   // This counts the memory that was granted, whether or not it was used.

  Use& operator+=(const Use& more);
};

// All runs of the containers that had one name. The text is printable, and belongs to the UsageTotals.
struct ContainerUse {
  std::string_view id;  // This is the id of the last run.
  std::string_view namespace_name;
  std::string_view pod;
  std::string_view name;
  std::string pools;  // The names are separated by spaces.
  bool running = false;
  Use use;
};

struct PodUse {
  std::string_view namespace_name;
  std::string_view name;
  Use use;
};

struct UsageTotals {
  TimeSpan span;
  std::deque<ContainerUse> containers;  // These are in the order in which they first appear in the record.
  std::deque<PodUse> pods;
  std::map<std::string, Use, std::less<>> pools;  // The chips that were in no pool have the name "".
  std::map<std::string_view, Use> namespaces;
  Use total;
  RecordCondition record;
  std::size_t damaged_leases = 0;
  std::set<int> devices_of_unknown_size;
  // The names are kept here, because a string for each would double the time and memory of a full report.
  std::unique_ptr<std::pmr::memory_resource> text = std::make_unique<std::pmr::monotonic_buffer_resource>();
};

// The bytes of a chip or slice, or 0 if that is unknown. The template is empty for a slice that we did not
// make.
using SizeOfDevice = std::function<std::uint64_t(int id, std::string_view slice_template)>;

// Adds up the record and the leases that are in force. It also records the end of each container that it
// finds gone, so that a later report gives the same figure for it.
[[nodiscard]] UsageTotals total_usage(const LeaseStore& store, TimeSpan span, const SizeOfDevice& size_of);

}  // namespace vnpu
