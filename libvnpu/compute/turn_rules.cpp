#include "libvnpu/compute/turn_rules.hpp"

#include <algorithm>

namespace vnpu::limiter {
namespace {

// A time further ahead than this is damage.
constexpr Nanos longest_claim = 60 * second;
constexpr Nanos longest_grace = 2 * millisecond;

// Containers that are not next in line look this much later, which leaves the processor to the one that is.
constexpr Nanos bystander_delay = 400 * microsecond;
// Two busy containers have one turn each in about twice this time.
constexpr Nanos turn_length = 8 * millisecond;

// A container keeps this much of the device time that it was due and did not use.
constexpr Nanos credit_when_active = 40 * millisecond;
constexpr Nanos credit_after_idling = 4 * millisecond;
constexpr Nanos idle_after = 50 * millisecond;

// Six milliseconds of queued work ride out a late wake-up, and still let a newcomer in soon.
constexpr Pace pace_among_equals{.batch = 2 * millisecond, .refill = 4 * millisecond};
// Below a higher priority, a stream queues at most this part of that neighbour's usual burst.
constexpr int bursts_per_window = 14;
constexpr Nanos smallest_window = 160 * microsecond;
constexpr Nanos largest_window = 2 * millisecond;
constexpr Nanos burst_memory = 5 * second;

// A busy higher priority leaves this much to each priority below it.
constexpr double floor_share = 0.02;
// Honest neighbours lose a little at each handover, and must not trigger the guarantee by that.
constexpr double guaranteed_part = 0.95;

bool is_busy(const Standing& one, Nanos time) { return one.busy_until > time; }
bool is_waiting(const Standing& one, Nanos time) { return one.waiting_until > time; }
Nanos contends_until(const Standing& one) { return std::max(one.active_until, one.waiting_until); }

bool tolerates(const Standing& one, const Standing& other) { return other.kernel < one.tolerated_kernel; }
bool can_overlap(const Standing& one, const Standing& other) {
  return tolerates(one, other) || tolerates(other, one);
}

// Kernels that fill a neighbour's gaps still delay it a little, so those of a lighter container must be
// shorter.
bool fills_gaps_of(const Standing& neighbour, const Standing& filler) {
  const int weight = std::clamp(filler.weight, (neighbour.weight + 3) / 4, neighbour.weight);
  return filler.kernel * neighbour.weight < neighbour.tolerated_kernel * weight;
}

std::int64_t lead_of(std::uint64_t one, std::uint64_t other) {
  return static_cast<std::int64_t>(one - other);
}

// These facts about the container's own priority class serve every comparison of one verdict.
struct Contest {
  bool holds_turn = false;
  Nanos handover_lead = 0;
  Nanos chip_busy_until = 0;
};

Contest describe_contest(const Survey& survey, Nanos handover_lead) {
  Nanos chip_busy_until = survey.time;
  for (const Standing& other : survey.neighbours()) {
    if (other.priority != survey.self.priority || contends_until(other) <= survey.time) continue;
    chip_busy_until = std::max(chip_busy_until, other.busy_until);
  }
  return {
      .holds_turn = holds_turn(survey), .handover_lead = handover_lead, .chip_busy_until = chip_busy_until};
}

// Tells whether a neighbour of the same priority that wants the chip comes first.
bool comes_first(const Standing& other, const Survey& survey, const Contest& contest) {
  const Standing& self = survey.self;
  const bool waits = is_waiting(other, survey.time);
  if (can_overlap(self, other)) {
    const bool waits_for_solitude = waits && other.wants_solitude;
    if (self.wants_solitude) return waits_for_solitude && other.slot < self.slot;
    if (waits_for_solitude) return true;
    if (fills_gaps_of(other, self) && !waits) return false;
  }
  const Nanos turn = contest.holds_turn || can_overlap(self, other) ? turn_length : 0;
  const auto allowed = static_cast<std::int64_t>(virtual_cost(turn, self.weight + other.weight));
  const std::int64_t lead = lead_of(self.virtual_time, other.virtual_time);
  return lead > allowed || (lead == allowed && other.slot < self.slot);
}

// The result is in the future only if the neighbour is in the way.
Nanos in_the_way_until(const Standing& other, const Survey& survey, const Contest& contest) {
  const Standing& self = survey.self;
  if (other.priority < self.priority || contends_until(other) <= survey.time) return 0;
  if (other.priority > self.priority) return contends_until(other);
  if (comes_first(other, survey, contest)) {
    if (is_waiting(other, survey.time))
      return std::min(other.waiting_until, contest.chip_busy_until + bystander_delay);
    const Nanos handover = other.busy_until - contest.handover_lead;
    return handover > survey.time ? handover : other.active_until;
  }
  if (self.wants_solitude || other.wants_solitude) return other.busy_until;
  return contest.holds_turn || can_overlap(self, other) ? 0 : other.busy_until - contest.handover_lead;
}

}  // namespace

Standing standing_of(std::uint32_t slot, std::int64_t terms,
                     const sharing_v1::Presence<sharing_v1::PlainWord>& page, Nanos current_time) {
  Standing standing{};
  standing.slot = slot;
  standing.weight = static_cast<int>(std::clamp<std::int64_t>(terms & 0xffff'ffff, 1, max_weight));
  standing.priority = static_cast<Priority>(
      std::clamp<std::int64_t>(terms >> sharing_v1::priority_shift, 0, static_cast<int>(Priority::high)));
  if (page.format != sharing_v1::page_magic) return standing;

  const auto time_within = [&](Nanos time, Nanos horizon) {
    return time >= 0 && time <= current_time + horizon ? time : 0;
  };
  standing.is_readable = true;
  standing.wants_solitude = page.wants_solitude == 1;
  standing.changes = static_cast<std::uint32_t>(page.changes);
  standing.virtual_time = static_cast<std::uint64_t>(page.virtual_time);
  standing.virtual_start = static_cast<std::uint64_t>(page.virtual_start);
  standing.turn_began = time_within(page.turn_began, second);
  for (const Nanos lane : page.busy_until)
    standing.busy_until = std::max(standing.busy_until, time_within(lane, longest_claim));
  standing.active_until = standing.busy_until + std::clamp(page.grace, Nanos{0}, longest_grace);
  standing.waiting_until = time_within(page.waiting_until, second);
  standing.kernel = std::clamp(page.kernel, Nanos{0}, longest_claim);
  standing.tolerated_kernel = std::clamp(page.tolerated_kernel, Nanos{0}, longest_claim);
  standing.burst = std::clamp(page.burst, Nanos{0}, longest_claim);
  return standing;
}

bool holds_turn(const Survey& survey) {
  const Standing& self = survey.self;
  return self.active_until > survey.time &&
         std::ranges::none_of(survey.neighbours(), [&](const Standing& other) {
           return other.priority == self.priority && other.turn_began > self.turn_began &&
                  !can_overlap(self, other);
         });
}

Verdict judge_turn(const Survey& survey, Nanos handover_lead) {
  const Contest contest = describe_contest(survey, handover_lead);
  Verdict verdict{.look_again_at = survey.time};
  for (const Standing& other : survey.neighbours()) {
    const Nanos until = in_the_way_until(other, survey, contest);
    if (until > verdict.look_again_at) verdict = {&other, until};
  }
  verdict.look_again_at = std::min(verdict.look_again_at, survey.time + longest_nap);
  return verdict;
}

bool is_contested(const Survey& survey) {
  return std::ranges::any_of(survey.neighbours(), [&](const Standing& other) {
    return contends_until(other) + second > survey.time;
  });
}

bool keeps_chip_idle(const Survey& survey) {
  bool somebody_waits = false;
  for (const Standing& other : survey.neighbours()) {
    if (other.priority < survey.self.priority) continue;
    if (is_busy(other, survey.time)) return false;
    somebody_waits |= other.priority == survey.self.priority && is_waiting(other, survey.time);
  }
  return somebody_waits;
}

Pace choose_pace(const Survey& survey) {
  if (survey.neighbours().empty()) return {};
  Nanos window = 0;
  for (const Standing& other : survey.neighbours()) {
    if (other.priority <= survey.self.priority) continue;
    const bool is_known = other.busy_until != 0 && other.busy_until + burst_memory > survey.time;
    const Nanos wanted = is_known
                             ? std::clamp(other.burst / bursts_per_window, smallest_window, largest_window)
                             : largest_window;
    window = window == 0 ? wanted : std::min(window, wanted);
  }
  if (window == 0) return pace_among_equals;
  return {.batch = window / 2, .refill = window / 2, .protects_higher_priority = true};
}

std::uint64_t virtual_cost(Nanos device_time, int weight) {
  return static_cast<std::uint64_t>(std::clamp(device_time, -3600 * second, 3600 * second) * max_weight /
                                    weight);
}

std::uint64_t forfeited_credit(const Survey& survey) {
  const Standing& self = survey.self;
  const bool is_active = contends_until(self) + idle_after > survey.time;
  const Nanos credit = is_active ? credit_when_active : credit_after_idling;
  const auto kept = static_cast<std::int64_t>(virtual_cost(credit, self.weight));
  std::int64_t behind = 0;
  for (const Standing& other : survey.neighbours()) {
    if (!other.is_readable || other.priority != self.priority || other.busy_until == 0) continue;
    const std::int64_t lead = lead_of(other.virtual_start, self.virtual_time);
    // Two busy containers that are level keep their order, whatever a third one claims.
    const bool is_rival =
        self.active_until > survey.time && contends_until(other) > survey.time && other.tolerated_kernel == 0;
    if (is_rival && lead > -kept && lead < kept) return 0;
    // A short pause can let a neighbour's long kernel in before its turn, and that is made up for in full.
    const std::uint64_t latest_batch = is_active ? other.virtual_time - other.virtual_start : 0;
    behind = std::max(behind, std::min(lead, lead_of(other.virtual_start - latest_batch, self.virtual_time)));
  }
  return behind > kept ? static_cast<std::uint64_t>(behind - kept) : 0;
}

double guaranteed_share(const Survey& survey) {
  int weights = survey.self.weight;
  bool is_outranked = false;
  for (const Standing& other : survey.neighbours()) {
    if (other.priority == survey.self.priority) weights += other.weight;
    is_outranked |= other.priority > survey.self.priority && contends_until(other) + idle_after > survey.time;
  }
  return (is_outranked ? floor_share : guaranteed_part) * survey.self.weight / weights;
}

Nanos longest_kernel_within(const Survey& survey, Interval interval) {
  Nanos longest = 0;
  for (const Standing& other : survey.neighbours()) {
    if (other.busy_until > interval.begin) longest = std::max(longest, other.kernel);
  }
  return longest;
}

Nanos work_within(const sharing_v1::Spans<sharing_v1::PlainWord>& spans, Interval interval) {
  double total = 0;
  for (const auto& [begin, end, work] : spans) {
    if (begin < 0 || end <= begin || end <= interval.begin || begin >= interval.end) continue;
    if (end - begin > longest_claim || work <= 0 || work > end - begin) continue;
    const Nanos overlap = std::min(end, interval.end) - std::max(begin, interval.begin);
    total += static_cast<double>(work) * static_cast<double>(overlap) / static_cast<double>(end - begin);
  }
  return std::min(static_cast<Nanos>(total), interval.length());
}

}  // namespace vnpu::limiter
