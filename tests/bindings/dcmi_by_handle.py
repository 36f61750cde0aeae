"""Prints the memory of the first NPU as GPUStack's detector reads it: through a ctypes handle of libdcmi.so."""

import ctypes

HBM_RATE = 6
DDR_RATE = 1

dcmi = ctypes.CDLL("libdcmi.so")
# Both structures start with 64-bit sizes, and this buffer is larger than either.
info = (ctypes.c_uint64 * 16)()
rate = ctypes.c_uint()

if dcmi.dcmi_init() != 0:
    assert dcmi.dcmiv2_init() == 0
    assert dcmi.dcmiv2_get_device_hbm_info(0, info) == 0
    assert dcmi.dcmiv2_get_device_utilization_rate(0, HBM_RATE, ctypes.byref(rate)) == 0
    used = info[2]
else:
    card, chip = ctypes.c_int(), ctypes.c_int()
    assert dcmi.dcmi_get_card_id_device_id_from_logicid(ctypes.byref(card), ctypes.byref(chip), 0) == 0
    has_hbm = dcmi.dcmi_get_device_hbm_info(card, chip, info) == 0
    assert has_hbm or dcmi.dcmi_get_device_memory_info_v3(card, chip, info) == 0
    kind = HBM_RATE if has_hbm else DDR_RATE
    assert dcmi.dcmi_get_device_utilization_rate(card, chip, kind, ctypes.byref(rate)) == 0
    used = info[2] if has_hbm else info[0] - info[1]

print(f"{used} of {info[0]} MiB, {rate.value}%")
