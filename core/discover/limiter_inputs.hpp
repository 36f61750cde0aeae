#pragma once

#include <string>

#include "core/discover/preload_file.hpp"

namespace vnpu {

// What a limit needs from the host and the image.
struct LimiterInputs {
  std::string memory_library;  // The library's bytes.
  std::string compute_library;
  EarlierPreload earlier_preload;
};

// Reads and checks the libraries, since the loader merely warns of a preload that it cannot load.
[[nodiscard]] LimiterInputs find_limiter_inputs(const Container& container);

}  // namespace vnpu
