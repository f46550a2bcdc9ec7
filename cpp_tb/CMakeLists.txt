set(SMX_RTL_SCRIPT ${PROJECT_SOURCE_DIR}/scripts/build_rtl.sh CACHE INTERNAL "")
set(SMX_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")

smx_library(smx_cpp_tb SOURCES *.cpp trace/*.cpp
  LINK smx_chip smx_functional smx_sc_sm smx_host ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_compile_definitions(smx_cpp_tb PRIVATE
  SMX_RTL_SCRIPT="${SMX_RTL_SCRIPT}" SMX_GENERATED_DIR="${SMX_GENERATED_DIR}")
add_dependencies(smx_cpp_tb smx_generated smx_sfu_tables)

# What a plug-in is made from.
file(GLOB_RECURSE rtl CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*.sv ${PROJECT_SOURCE_DIR}/rtl/*.f)
file(GLOB wrapper CONFIGURE_DEPENDS plugin/* ${PROJECT_SOURCE_DIR}/arch/*.h
  ${PROJECT_SOURCE_DIR}/arch/*.def ${PROJECT_SOURCE_DIR}/sc_models/sm_in*.h)
set(SMX_RTL_INPUTS ${rtl} ${wrapper} ${SMX_RTL_SCRIPT} ${SMX_ISA_PKG} ${SMX_SFU_TABLE_PKG}
  smx_generated smx_sfu_tables CACHE INTERNAL "")

set(plugin ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libsmx_rtl.so)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_custom_command(OUTPUT ${plugin} BYPRODUCTS ${SMX_GENERATED_DIR}/Vsm_tb.h
  COMMAND ${CMAKE_COMMAND} -E env SMX_KEEP_HEADER=1
          ${SMX_RTL_SCRIPT} ${plugin} ${SMX_GENERATED_DIR} plain
  DEPENDS ${SMX_RTL_INPUTS} COMMENT "Building the RTL" VERBATIM)
add_custom_target(smx_rtl ALL DEPENDS ${plugin})

# The other SMs that the tests use: G80's, with one scheduler and eight lanes, and Fermi's.
set(SMX_FERMI_SM -GSchedulers=2 -GWarps=48 -GRegisters=45056 -GAluLanes=16 -GSharedAlu=1'b0
  -GFp64Lanes=2 -GSfuLanes=2 CACHE INTERNAL "")
set(SMX_SMALL_SM -GSchedulers=1 -GWarps=24 -GRegisters=14336 -GAluLanes=8 -GSharedAlu=1'b0
  -GFp64Lanes=2 -GSfuLanes=2 CACHE INTERNAL "")
add_custom_target(smx_lint_rtl
  COMMAND ${SMX_RTL_SCRIPT} lint ${SMX_GENERATED_DIR} trace
  COMMAND ${SMX_RTL_SCRIPT} lint ${SMX_GENERATED_DIR} plain ${SMX_SMALL_SM}
  COMMAND ${SMX_RTL_SCRIPT} lint ${SMX_GENERATED_DIR} plain ${SMX_FERMI_SM}
  DEPENDS smx_generated smx_sfu_tables VERBATIM)
