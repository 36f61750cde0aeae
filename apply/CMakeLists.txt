# The three appliers take the same Plan. The live one is a library of its own, so that the shim does not carry it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp spec/*.cpp cdi/*.cpp)
add_library(vnpu_apply STATIC ${sources})
target_link_libraries(vnpu_apply PUBLIC vnpu_core)

file(GLOB live_sources CONFIGURE_DEPENDS live/*.cpp)
add_library(vnpu_apply_live STATIC ${live_sources})
target_link_libraries(vnpu_apply_live PUBLIC vnpu_apply)
