add_subdirectory(assembly)
