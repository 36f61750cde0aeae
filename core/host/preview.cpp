#include "core/host/preview.hpp"

#include "core/driver/retry.hpp"
#include "core/host/read_host.hpp"

namespace vnpu {

Decision preview(const HostHandles& host, const Request& request, const Requester& requester,
                 Snapshot& snapshot) {
  while (true) {
    Verdict verdict = decide(request, requester, snapshot);
    if (auto* decision = std::get_if<Decision>(&verdict)) return std::move(*decision);
    if (const auto* refusal = std::get_if<Refusal>(&verdict)) throw Error(*refusal);
    answer(host, std::get<Question>(verdict), snapshot);
  }
}

HostHandles without_waiting(HostHandles host) {
  host.config.device_wait = {};
  host.retry_for = std::min(host.retry_for, brief_retry);
  return host;
}

}  // namespace vnpu
