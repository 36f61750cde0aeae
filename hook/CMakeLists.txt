find_library(SECCOMP_LIBRARY seccomp REQUIRED)
find_library(CAP_LIBRARY cap REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(vnpu_hook STATIC ${sources})
target_link_libraries(vnpu_hook PUBLIC vnpu_core PRIVATE ${SECCOMP_LIBRARY} ${CAP_LIBRARY})

add_executable(vnpu-hook main.cpp)
target_link_libraries(vnpu-hook PRIVATE vnpu_hook)
vnpu_install(vnpu-hook ${VNPU_BIN_DIR} runtime)
