#include <fmt/format.h>

#include "tests/unit/sharing/support.hpp"

namespace vnpu::model {
namespace {

// Containers that reach their cap stop there, and the others divide the rest by weight.
std::vector<double> due_shares(const std::vector<Terms>& all) {
  std::vector<double> shares(all.size());
  double total = 0;
  double per_weight = 1e-3;
  while (total < 100 && per_weight < 100) {
    per_weight *= 1.001;
    total = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
      shares[index] = std::min(per_weight * all[index].weight, all[index].cap != 0 ? all[index].cap : 100.0);
      total += shares[index];
    }
  }
  return shares;
}

Program random_program(std::minstd_rand& random, std::string& description) {
  const Nanos kernel = (50 * microsecond) << (random() % 9);
  const auto kernels = static_cast<std::uint32_t>(100 + random() % 900);
  const auto kind = random() % 5;
  if (kind == 0) {
    description += "mixed";
    return busy_with_mixed_kernels();
  }
  description += kind < 3 ? fmt::format("{}us", kernel / microsecond)
                          : fmt::format("{} of {}", kind == 3 ? "graphs" : "steps", kernels);
  if (kind < 3) return busy_with_kernels(kernel);
  if (kind == 3) return busy_with_graphs(20 * microsecond, kernels);
  return stepping({.kernel = 20 * microsecond, .kernels = kernels, .as_graph = kernels % 2 == 0});
}

using RandomMixes = NeedsPrivateHost;

TEST_F(RandomMixes, GetTheSharesOfTheirWeightsAndCaps) {
  for (unsigned seed = 1; seed <= 16; ++seed) {
    std::minstd_rand random(seed * 7919);
    VirtualHost host;
    host.machine().wake_delay = static_cast<Nanos>(60 + random() % 100) * microsecond;
    std::vector<Terms> all(2 + random() % 7);
    std::string description;
    for (Terms& terms : all) {
      terms = {.weight = static_cast<int>(10 + random() % 500),
               .cap = random() % 4 == 0 ? static_cast<int>(5 + random() % 60) : 0};
      description += fmt::format("; weight {} cap {} ", terms.weight, terms.cap);
      host.run(terms, random_program(random, description));
      host.pass(static_cast<Nanos>(random() % 50) * millisecond);
    }
    EXPECT_THAT(settled_shares(host, 3 * second), testing::Pointwise(testing::DoubleNear(2), due_shares(all)))
        << "seed " << seed << description;
  }
}

}  // namespace
}  // namespace vnpu::model
