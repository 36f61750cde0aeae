#include "core/values/amounts.hpp"
#include "core/values/device_list.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

TEST(DeviceValues, ReadAsPeopleTypeThem) {
  for (const char* text : {"0,2,3", "3,0,2-3,0", " 0, 2 - 3,\r", "\"0,2-3\"", "'0,2,3,'", "０，2、３",
                           "+0,02,3", "0,,2-3", "Ascend910-0,ascend310P-2,NPU-3", "“0,2-3”"}) {
    EXPECT_THAT(parse_devices({"X", text}).ids, ElementsAre(0, 2, 3)) << text;
  }
  EXPECT_THAT(parse_devices({"X", "132-133"}).ids, ElementsAre(132, 133));
  EXPECT_THAT(parse_devices({"X", "1123"}).ids, ElementsAre(1123));
  for (const char* text : {"", " ", "void", "None", "''"})
    EXPECT_EQ(parse_devices({"X", text}).kind, DeviceSelection::none) << text;
  EXPECT_EQ(parse_devices({"X", "ALL"}).kind, DeviceSelection::all);
  EXPECT_EQ(parse_devices({"X", "auto： 4"}).count, 4);
}

TEST(DeviceValues, AnythingUnclearIsRefused) {
  for (const char* text : {"0 1",
                           "0;1",
                           "-1",
                           "1-",
                           "3-0",
                           "0,100",
                           "all,0",
                           "auto:0",
                           "auto:x",
                           "0x1",
                           "1.0",
                           ",",
                           "65535",
                           "0-1000000000",
                           "99999999999999999999",
                           "Ascend310P-2c-100-0",
                           "gpu-0",
                           "\"0",
                           "1124",
                           "granted:0",
                           "refused:x"}) {
    EXPECT_THAT(refusal_of([&] { return parse_devices({"X", text}); }), HasSubstr("cannot use X=")) << text;
  }
}

TEST(MemoryValues, AreBinaryAndMebibytesByDefault) {
  for (const char* text :
       {"8Gi", "8G", "8gb", "8GiB", "8192", "8192m", " '8 Gi'\r", "8388608k", "8589934592b", "８Ｇ"}) {
    EXPECT_EQ(parse_memory({"X", text}).bytes, 8 * gib) << text;
  }
  EXPECT_EQ(parse_memory({"X", "1.5GiB"}).bytes, 1536 * mib);
  EXPECT_EQ(parse_memory({"X", "50%"}).on_device(43693 * mib), 21846 * mib);
  EXPECT_EQ(parse_memory({"X", "12.5％"}).on_device(64 * gib), 8 * gib);
  for (const char* text :
       {"0", "0Gi", "0%", "-1", "101%", "8Gx", "Gi", "1,5G", "1.2.3", "1e3", "8b", "9999999999999T", "."}) {
    EXPECT_NE(refusal_of([&] { return parse_memory({"X", text}); }), "accepted") << text;
  }
}

TEST(ComputeValues, AreWholePercentages) {
  EXPECT_EQ(parse_compute({"X", "25"}), 25);
  EXPECT_EQ(parse_compute({"X", " 100 %"}), 100);
  for (const char* text : {"0", "0.25", "101", "half", "25G"}) {
    EXPECT_NE(refusal_of([&] { return parse_compute({"X", text}); }), "accepted") << text;
  }
}

}  // namespace
}  // namespace vnpu
