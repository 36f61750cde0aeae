#include "libvnpu/memory/address_table.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace vnpu::test {
namespace {

TEST(AddressTable, AgreesWithAMap) {
  std::mt19937_64 random(11);
  limiter::AddressTable<int> table;
  std::map<std::uint64_t, int> model;
  for (int step = 1; step <= 30'000; ++step) {
    const std::uint64_t key = (random() % 2000) << (random() % 3 * 9);
    const auto expected = model.contains(key) ? std::optional(model[key]) : std::nullopt;
    if (random() % 2 == 0) {
      ASSERT_EQ(std::exchange(*table.find_or_add(key), step), expected.value_or(0));
      model[key] = step;
    } else {
      ASSERT_EQ(table.take(key), expected);
      model.erase(key);
    }
    if (step % 3000 != 0) continue;
    table.remove_if([](int value) { return value % 3 == 0; });
    std::erase_if(model, [](const auto& entry) { return entry.second % 3 == 0; });
  }
  for (const auto& [key, value] : model) ASSERT_EQ(*table.find(key), value);
  table.clear();
}

}  // namespace
}  // namespace vnpu::test
