#include "sim/machine/models.hpp"

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu::sim {
namespace {

// clang-format off
constexpr Template templates_310p[] = {
    {"vir01",          1, 1,  3072,  12},
    {"vir02",          2, 2,  6144,  25},
    {"vir02_1c",       2, 1,  6144,  25},
    {"vir04",          4, 4, 12288,  50},
    {"vir04_3c",       4, 3, 12288,  50},
    {"vir04_3c_ndvpp", 4, 3, 12288,   0},
    {"vir04_4c_dvpp",  4, 4, 12288, 100}};
constexpr Template templates_310p_48g[] = {
    {"vir01",          1, 1,  6144,  12},
    {"vir02",          2, 2, 12288,  25},
    {"vir02_1c",       2, 1, 12288,  25},
    {"vir04",          4, 4, 24576,  50},
    {"vir04_3c",       4, 3, 24576,  50},
    {"vir04_3c_ndvpp", 4, 3, 24576,   0},
    {"vir04_4c_dvpp",  4, 4, 24576, 100}};
constexpr Template templates_910[] = {
    {"vir02",  2, 1,  2048, 0},
    {"vir04",  4, 1,  4096, 0},
    {"vir08",  8, 3,  8192, 0},
    {"vir16", 16, 7, 16384, 0}};
constexpr Template templates_24_cores[] = {
    {"vir03_1c_8g",   3, 1,  8192, 0},
    {"vir06_1c_16g",  6, 1, 16384, 0},
    {"vir12_3c_32g", 12, 3, 32768, 0}};
constexpr Template templates_20_cores[] = {
    {"vir05_1c_16g",  5, 1, 16384, 0},
    {"vir10_3c_32g", 10, 3, 32768, 0}};
constexpr Template templates_20_cores_32g[] = {
    {"vir05_1c_8g",      5, 1,  8192,  25},
    {"vir10_3c_16g",    10, 3, 16384,  50},
    {"vir10_3c_16g_nm", 10, 3, 16384,   0},
    {"vir10_4c_16g_m",  10, 4, 16384, 100}};
constexpr auto templates_a3_24_cores = std::span(templates_24_cores).subspan(1);

using enum Family;
constexpr Model catalogue[] = {
    // key          family      chip name      npu     product                 board cores cpus memory sliceable
    {"310",         ascend310,  "310",         "",     "Atlas 300I Model 3010", 0x01,  2, 4,   7759,     0, {}, 4},
    {"310B",        ascend310b, "310B1",       "",     "Atlas 200I A2",         0x42,  1, 1,  11577,     0, {}, 1, true},
    {"310P3",       ascend310p, "310P3",       "",     "Atlas 300I Pro",        0x64,  8, 7,  21527, 24576, templates_310p},
    {"300I-Duo",    ascend310p, "310P3",       "",     "Atlas 300I Duo",        0x96,  8, 7,  44280, 49152, templates_310p_48g, 2},
    {"200I-SoC-A1", ascend310p, "310P1",       "",     "Atlas 200I SoC A1",     0x6e,  8, 7,  21527, 24576, templates_310p, 1, true},
    {"200-3000",    ascend310,  "310",         "",     "Atlas 200 Model 3000",  0x04,  2, 4,   7759,     0, {}, 1, true},
    {"910A",        ascend910,  "910A",        "",     "",                      0x20, 30, 14, 32768, 32768, templates_910},
    {"910B1",       a2,         "910B1",       "",     "",                      0x38, 24, 6,  65536, 65536, templates_24_cores},
    {"910B2",       a2,         "910B2",       "",     "",                      0x30, 24, 6,  65536, 65536, templates_24_cores},
    {"910B2C",      a2,         "910B2C",      "",     "",                      0x51, 24, 6,  65536, 65536, templates_24_cores},
    {"910B3",       a2,         "910B3",       "",     "",                      0x39, 20, 7,  65536, 65536, templates_20_cores},
    {"910B4",       a2,         "910B4",       "",     "",                      0x31, 20, 7,  32768, 32768, templates_20_cores_32g},
    {"910B4-1",     a2,         "910B4-1",     "",     "",                      0x3d, 20, 7,  65536, 65536, templates_20_cores},
    {"910C-20",     a3,         "Ascend910",   "9362", "",                      0xb3, 20, 7,  65536, 65536, templates_20_cores, 2},
    {"910C-24",     a3,         "Ascend910",   "9382", "",                      0xb1, 24, 6,  65536, 65536, templates_a3_24_cores, 2},
    {"950",         ascend950,  "Ascend950PR", "9579", "",                      0x1a, 32, 6, 131072,     0, {}}};
// clang-format on

}  // namespace

std::uint32_t Model::pci_device() const {
  constexpr std::uint32_t by_family[] = {0xd100, 0xd105, 0xd500, 0xd801, 0xd802, 0xd803, 0xd806};
  return by_family[static_cast<int>(family)];
}

const Template* Model::find_template(std::string_view name) const {
  for (const Template& shape : templates) {
    if (shape.name == name) return &shape;
  }
  return nullptr;
}

std::span<const Model> models() { return catalogue; }

const Model& require_model(std::string_view name) {
  std::vector<std::string> keys;
  for (const Model& model : catalogue) {
    if (lower(model.key) == lower(name) || (!name.empty() && lower(model.product) == lower(name)))
      return model;
    keys.emplace_back(model.key);
  }
  throw Error("cannot simulate model " + quote(name), "it is unknown", "choose from " + join(keys));
}

}  // namespace vnpu::sim
