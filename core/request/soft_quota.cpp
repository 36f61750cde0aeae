#include "core/request/soft_quota.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/request/request.hpp"

namespace vnpu {

void add_core_quota(const Setting& policy, const Setting& cores, SoftQuota& quota) {
  const std::string word = lower(policy.tidy());
  if (word == "1" || word == "fixed-share") {
    quota.compute_percent = parse_compute(cores);
  } else if (word == "2" || word == "elastic") {
    quota.weight = parse_compute(cores);
  } else if (!word.empty() && word != "3" && word != "best-effort") {
    throw policy.refuse("it is not a scheduling policy",
                        "write fixed-share (1), elastic (2) or best-effort (3)");
  }
}

SoftQuota parse_npu_info(std::string_view text) {
  const auto setting = [&](const char* key) {
    return Setting{fmt::format("npu_info.config's {}", key), value_of_key(text, key).value_or("")};
  };
  SoftQuota quota{.memory = {parse_memory(setting("memory-quota"))}};
  add_core_quota(setting("scheduling-policy"), setting("aicore-quota"), quota);
  return quota;
}

SoftQuota unenforced_quota(const Container& container, const RequestFacts& facts) {
  SoftQuota quota;
  if (facts.npu_info && !facts.vcann_limiter_loads) quota = parse_npu_info(*facts.npu_info);
  const Setting hami{quota_variable, value_in(container.env, quota_variable)};
  // HAMi's limiter reads only a plain number, so any other spelling is left to us.
  if (hami.is_set() && !(facts.hami_limiter_loads && parse_unsigned(hami.value)))
    quota.memory.push_back(parse_memory(hami));
  return quota;
}

// Both limiters take plain numbers. What they make of other text is their business, so that is no refusal.
std::optional<ForeignQuota> foreign_quota(const Container& container, const RequestFacts& facts) {
  const auto number = [](const std::string& text, std::uint64_t most) {
    return std::min(parse_unsigned(text).value_or(0), most);
  };
  const auto bytes = [&](const std::string& mebibytes) { return number(mebibytes, 1ULL << 30) << 20; };
  if (facts.npu_info && facts.vcann_limiter_loads) {
    const auto field = [&](const char* key) { return value_of_key(*facts.npu_info, key).value_or(""); };
    const std::uint64_t percent = field("scheduling-policy") == "1" ? number(field("aicore-quota"), 100) : 0;
    return ForeignQuota{bytes(field("memory-quota")), static_cast<int>(percent), "vcann-rt"};
  }
  const std::uint64_t hami_bytes = bytes(value_in(container.env, quota_variable));
  if (hami_bytes != 0 && facts.hami_limiter_loads) return ForeignQuota{hami_bytes, 0, "hami-vnpu-core"};
  return std::nullopt;
}

}  // namespace vnpu
