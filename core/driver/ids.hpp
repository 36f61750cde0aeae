#pragma once

namespace vnpu {

// The driver's numbering: chips below 100, then 16 slice ids for each chip.
inline constexpr int first_slice_id = 100;
inline constexpr int slice_ids_per_chip = 16;
inline constexpr int last_device_id = 1123;

constexpr bool is_slice_id(int id) { return id >= first_slice_id && id <= last_device_id; }
constexpr int first_slice_id_of(int chip) { return first_slice_id + slice_ids_per_chip * chip; }

// The chip that a chip or slice id stands for.
constexpr int chip_of(int id) { return is_slice_id(id) ? (id - first_slice_id) / slice_ids_per_chip : id; }

}  // namespace vnpu
