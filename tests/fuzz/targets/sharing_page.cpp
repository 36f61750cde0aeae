#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <charconv>

#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"
#include "core/sharing/chip_time.hpp"
#include "libvnpu/compute/turn_rules.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace vnpu::fuzz {
namespace {

using limiter::millisecond;
using limiter::Nanos;
using SharingPage = sharing_v1::Page<sharing_v1::PlainWord>;

constexpr Nanos survey_time = 5000 * limiter::second;

// Each line "WORD=VALUE" sets one word of a blank page. A value after "@" counts from the time of the survey.
SharingPage patched_page(std::string_view input) {
  std::array<std::int64_t, sizeof(SharingPage) / sizeof(std::int64_t)> words{sharing_v1::page_magic};
  for (const std::string_view line : split(input, "\n")) {
    std::size_t index = 0;
    const char* next = std::from_chars(line.begin(), line.end(), index).ptr;
    if (next == line.end()) continue;
    const bool is_relative = ++next != line.end() && *next == '@';
    std::int64_t value = 0;
    std::from_chars(is_relative ? next + 1 : next, line.end(), value);
    words.at(index % words.size()) =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(value) + (is_relative ? survey_time : 0));
  }
  return std::bit_cast<SharingPage>(words);
}

void check_beside(const SharingPage& page, Priority neighbours_priority) {
  const auto terms = [](Priority priority, int weight) {
    return static_cast<std::int64_t>(priority) << sharing_v1::priority_shift | weight;
  };
  limiter::Survey survey;
  survey.time = survey_time;
  const SharingPage own{.presence = {.format = sharing_v1::page_magic, .kernel = millisecond}};
  survey.self = limiter::standing_of(1, terms(Priority::normal, 100), own.presence, survey_time);
  survey.storage[survey.neighbour_count++] =
      limiter::standing_of(0, terms(neighbours_priority, 300), page.presence, survey_time);

  const limiter::Verdict verdict = limiter::judge_turn(survey, millisecond / 10);
  require(verdict.obstacle == nullptr || (verdict.look_again_at > survey_time &&
                                          verdict.look_again_at <= survey_time + limiter::longest_nap),
          "a sleep is short, and ends in the future");
  const limiter::Pace pace = limiter::choose_pace(survey);
  require(pace.batch > 0 && pace.batch + pace.refill <= 10 * millisecond, "the pace is in range");
  const double share = limiter::guaranteed_share(survey);
  const bool is_hindered = limiter::forfeited_credit(survey) != 0 || limiter::keeps_chip_idle(survey) ||
                           verdict.obstacle != nullptr;
  if (neighbours_priority == Priority::low)
    require(!is_hindered && share == 0.95, "a lower priority has no say");
  if (neighbours_priority == Priority::normal)
    require(share == 0.95 / 4, "only the policy sets the guaranteed share");
  require(share >= 0.02 || neighbours_priority != Priority::high, "a higher priority leaves the floor");
}

}  // namespace

void sharing_page(std::string_view input) {
  const SharingPage page = patched_page(input);
  for (const Priority priority : {Priority::low, Priority::normal, Priority::high})
    check_beside(page, priority);

  const Nanos work = limiter::work_within(page.spans, {survey_time - millisecond, survey_time});
  require(work >= 0 && work <= millisecond, "a neighbour's work fits the interval");

  static const UniqueFd file(static_cast<int>(::syscall(SYS_memfd_create, "page", 0)));
  require(::pwrite(file.get(), &page, sizeof page, 0) == sizeof page, "the page is written");
  const ChipTime time = read_chip_time_from(file.get(), survey_time).value_or(ChipTime{});
  require(time.used_seconds >= 0 && time.waited_seconds >= 0 && time.recent_percent >= 0 &&
              time.recent_percent <= 100,
          "the host's figures are in range");
}

}  // namespace vnpu::fuzz
