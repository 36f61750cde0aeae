#include "tests/unit/libvnpu/support/memory_test.hpp"

namespace vnpu::test {
namespace {

class PhysicalMemory : public MemoryTest {
 protected:
  void SetUp() override {
    MemoryTest::SetUp();
    if (!root.empty()) program.emplace(root);
  }
  void TearDown() override {
    program.reset();
    MemoryTest::TearDown();
  }

  hal::MemHandle* create(std::uint64_t bytes, hal::Side side = hal::Side::device) {
    return program->run([=] {
      const hal::MemProp prop{.side = side, .page_type = hal::PageType::huge};
      hal::MemHandle* handle = nullptr;
      hal::halMemCreate(&handle, bytes, &prop, 0);
      return handle;
    });
  }
  hal::Status release(hal::MemHandle* handle) {
    return program->run([=] { return hal::halMemRelease(handle); });
  }
  hal::Status map(std::uintptr_t address, hal::MemHandle* handle) {
    return program->run([=] { return hal::halMemMap(reinterpret_cast<void*>(address), gib, 0, handle, 0); });
  }
  hal::Status unmap(std::uintptr_t address) {
    return program->run([=] { return hal::halMemUnmap(reinterpret_cast<void*>(address)); });
  }
  hal::MemHandle* retain(std::uintptr_t address) {
    return program->run([=] {
      hal::MemHandle* handle = nullptr;
      hal::halMemRetainAllocationHandle(&handle, reinterpret_cast<void*>(address));
      return handle;
    });
  }
  hal::Status create_pool(std::uint64_t id, std::uint64_t max_size) {
    return program->run([=] {
      return hal::halMemPoolCreate({.id = id}, {.memory = {.side = hal::Side::device}, .max_size = max_size});
    });
  }
  std::uint64_t used() { return 8 * gib - program->sees_free(); }

  std::optional<Program> program;
};

TEST_F(PhysicalMemory, IsChargedInPagesUpToTheLimit) {
  hal::MemHandle* handle = create(8 * gib - 1);
  EXPECT_EQ(used(), 8 * gib);
  EXPECT_FALSE(create(1));
  EXPECT_TRUE(create(gib, hal::Side::host));
  EXPECT_TRUE(create(gib, hal::Side::host_numa));
  release(handle);
  EXPECT_EQ(used(), 0);
}

TEST_F(PhysicalMemory, StaysChargedUntilTheLastReferenceGoes) {
  hal::MemHandle* handle = create(gib);
  map(gib, handle);
  map(2 * gib, handle);
  release(handle);
  unmap(gib);
  EXPECT_EQ(used(), gib);
  EXPECT_EQ(retain(2 * gib), handle);
  unmap(2 * gib);
  EXPECT_EQ(used(), gib);
  release(handle);
  EXPECT_EQ(used(), 0);
}

TEST_F(PhysicalMemory, KeepsItsReferencesWhenTheDriverDeclines) {
  hal::MemHandle* handle = create(gib);
  program->meets_driver_failure();
  EXPECT_EQ(map(gib, handle), hal::inner_error);
  map(gib, handle);
  program->meets_driver_failure();
  EXPECT_EQ(release(handle), hal::inner_error);
  release(handle);
  program->meets_driver_failure();
  EXPECT_EQ(unmap(gib), hal::inner_error);
  EXPECT_EQ(used(), gib);
  EXPECT_EQ(unmap(gib), hal::ok);
  EXPECT_EQ(used(), 0);
}

TEST_F(PhysicalMemory, OfAnotherProcessIsNeitherChargedNorCredited) {
  create(gib);
  hal::MemHandle* imported = program->run([] {
    hal::MemHandle* handle = nullptr;
    hal::halMemImportFromShareableHandle(1, 0, &handle);
    return handle;
  });
  EXPECT_EQ(map(gib, imported), hal::ok);
  EXPECT_EQ(used(), gib);
  unmap(gib);
  release(imported);
  EXPECT_EQ(used(), gib);
}

TEST_F(PhysicalMemory, StaysChargedAcrossAReset) {
  hal::MemHandle* handle = create(gib);
  program->run([] { return hal::halDeviceClose(0, nullptr); });
  EXPECT_EQ(used(), gib);
  release(handle);
  EXPECT_EQ(used(), 0);
}

TEST_F(PhysicalMemory, InAPoolCostsThePoolsLargestSize) {
  EXPECT_EQ(create_pool(0, 6 * gib), hal::ok);
  EXPECT_EQ(create_pool(1, 3 * gib), hal::out_of_memory);
  EXPECT_EQ(create_pool(2, 0), hal::out_of_memory);
  EXPECT_EQ(used(), 6 * gib);
  program->run([] { return hal::halDeviceClose(0, nullptr); });
  EXPECT_EQ(used(), 6 * gib);
  program->run([] { return hal::halMemPoolDestroy({.id = 0}); });
  EXPECT_EQ(used(), 0);
}

TEST_F(PhysicalMemory, MappedWithoutAccessStaysChargedUntilItIsUnmapped) {
  ASSERT_TRUE(program->run([] {
    hal::MemHandle* handle = nullptr;
    const hal::MemProp pages{.side = hal::Side::device};
    return hal::halMemCreate(&handle, gib, &pages, 0) == hal::ok &&
           hal::halMemMapNoAccess(&fake::state(), gib, 0, handle, 0) == hal::ok &&
           hal::halMemRelease(handle) == hal::ok;
  }));
  EXPECT_EQ(program->sees_free(), 7 * gib);
  program->run([] { return hal::halMemUnmap(&fake::state()); });
  EXPECT_EQ(program->sees_free(), 8 * gib);
}

}  // namespace
}  // namespace vnpu::test
