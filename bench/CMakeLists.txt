add_subdirectory(allocation)
add_subdirectory(start)
