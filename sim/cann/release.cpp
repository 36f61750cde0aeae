#include "sim/cann/runtime.hpp"

namespace vnpu::cann {

// From 9.2 on, the runtime trims its pools after a refusal and asks again.
const int allocation_rounds = CANN_RELEASE >= 92 ? 2 : 1;

}  // namespace vnpu::cann
