# What is derived from the tables at build time.
set(SMX_ISA_PKG ${PROJECT_BINARY_DIR}/generated/isa_pkg.sv CACHE INTERNAL "")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)

add_executable(smx_isa_package isa_package.cpp)
set_target_properties(smx_isa_package PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(smx_isa_package PRIVATE -O0)
target_link_libraries(smx_isa_package PRIVATE smx_options)
add_custom_command(OUTPUT ${SMX_ISA_PKG} COMMAND smx_isa_package ${SMX_ISA_PKG}
  DEPENDS smx_isa_package VERBATIM)
add_custom_target(smx_generated DEPENDS ${SMX_ISA_PKG})
