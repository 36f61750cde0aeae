add_subdirectory(allocation)
add_subdirectory(operator)
add_subdirectory(compute)
add_subdirectory(start)
