#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

// This is version 1 of the files through which containers share a chip's time. Each chip has a directory that
// its containers see read-only. It holds the policy, which only the host writes, and one page for each slot,
// which only that slot's container writes. Containers of different releases meet here, so the layout is
// fixed: a new one takes new magic numbers and new file names.
//
// Times are nanoseconds on the host's monotonic clock. Whoever reads a page must expect any value in it.
namespace vnpu::sharing_v1 {

inline constexpr std::int64_t policy_magic = 0x316c'6f70'7570'6e76;  // The bytes spell "vnpupol1".
inline constexpr std::int64_t page_magic = 0x3167'6170'7570'6e76;    // The bytes spell "vnpupag1".

// A page's name is its slot number.
inline constexpr const char* policy_name = "policy";
// The driver admits no more containers than this.
inline constexpr std::size_t max_slots = 128;
inline constexpr std::size_t file_bytes = 4096;

// Each structure exists with plain words for a copy, and with atomic ones for a mapping.
using PlainWord = std::int64_t;
using MappedWord = std::atomic<std::int64_t>;

template <typename Word>
struct Member {
  // The weight and the priority share a word, so that they change together. It is zero in a vacant slot.
  Word terms;
  Word page_inode;  // A container finds its own slot by this.
  Word lease_key;   // The host finds a lease's slot by this.
};

inline constexpr int priority_shift = 32;

template <typename Word>
struct Policy {
  Word format;
  Word slots_in_use;  // All later slots are vacant.
  std::array<Member<Word>, max_slots> members;
};

// This part of a page tells neighbours what the container is doing. Every claim in it is a deadline, so a
// container that is killed or paused drops out by itself.
template <typename Word>
struct Presence {
  Word format;
  Word changes;  // Neighbours sleep on the low half of this word, as a futex.
  // This is the device time used, divided by the weight. It wraps around.
  Word virtual_time;
  Word virtual_start;  // This was the virtual time before the latest batch.
  Word turn_began;
  Word waiting_until;  // It waits for its turn, and will have looked again by this time.
  Word grace;          // It usually launches more within this time after its work has ended.
  Word kernel;         // This is the length of its kernels or graphs.
  // It leaves the chip idle between kernels, so kernels shorter than this may run beside it.
  Word tolerated_kernel;
  Word burst;           // This is the work that it usually does between two pauses.
  Word wants_solitude;  // It needs to time a batch with no neighbour on the chip.
  // Each stream uses one of these to tell when its launched work will end, or has ended.
  std::array<Word, 16> busy_until;
};

// The container's kernels took, or will take, `work` out of the time from `begin` to `end`.
template <typename Word>
struct Span {
  Word begin;
  Word end;
  Word work;
};

template <typename Word>
using Spans = std::array<Span<Word>, 128>;

// A word of `recent` holds the number of a period in its high half, and the microseconds used in that period.
inline constexpr std::int64_t period_ns = 500'000'000;

// The host reads this part.
template <typename Word>
struct Totals {
  Word used;
  Word waited;  // This counts waits for a turn, and not those for the container's own cap.
  std::array<Word, 8> recent;
};

template <typename Word>
struct Page {
  Presence<Word> presence;
  Totals<Word> totals;
  // Only the container's own processes read the next four words.
  Word next_lane;
  Word next_span;
  Word unearned_wait;
  Word wait_counted_until;
  Spans<Word> spans;
};

static_assert(sizeof(Policy<PlainWord>) == 3088 && sizeof(Policy<MappedWord>) == 3088);
static_assert(sizeof(Page<PlainWord>) == 3400 && sizeof(Page<MappedWord>) == 3400);
static_assert(offsetof(Page<PlainWord>, totals) == 216 && offsetof(Page<PlainWord>, spans) == 328);

}  // namespace vnpu::sharing_v1
