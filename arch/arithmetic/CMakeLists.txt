# The lane arithmetic, which is part of smx_arch. Its loops are written to be vectorised.
add_library(smx_sfu_coefficients OBJECT sfu_tables.cpp)
target_link_libraries(smx_sfu_coefficients PUBLIC smx_options)
add_library(smx_arithmetic OBJECT atomics.cpp executors.cpp special_functions.cpp)
target_link_libraries(smx_arithmetic PRIVATE smx_options)
target_compile_options(smx_arithmetic PRIVATE -O3 -fno-trapping-math -fno-math-errno)
target_sources(smx_arch PRIVATE
  $<TARGET_OBJECTS:smx_arithmetic> $<TARGET_OBJECTS:smx_sfu_coefficients>)

# The same special-function tables, for the RTL.
set(SMX_SFU_TABLE_PKG ${PROJECT_BINARY_DIR}/generated/sfu_table_pkg.sv CACHE INTERNAL "")
add_executable(sfu_table_writer generator/sfu_table_writer.cpp)
set_target_properties(sfu_table_writer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sfu_table_writer PRIVATE smx_sfu_coefficients)
add_custom_command(OUTPUT ${SMX_SFU_TABLE_PKG}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/generated
  COMMAND sfu_table_writer ${SMX_SFU_TABLE_PKG}
  DEPENDS sfu_table_writer VERBATIM)
add_custom_target(smx_sfu_tables DEPENDS ${SMX_SFU_TABLE_PKG})
