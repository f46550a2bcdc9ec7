# The RTL's lane functions in a small bench of their own.
find_package(verilator REQUIRED)
set(list ${PROJECT_SOURCE_DIR}/rtl/arithmetic/files.f)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
file(STRINGS ${list} packages)
list(TRANSFORM packages PREPEND ${PROJECT_SOURCE_DIR}/rtl/)
set(sources ${SMX_ISA_PKG} ${SMX_SFU_TABLE_PKG} ${packages}
  ${CMAKE_CURRENT_SOURCE_DIR}/lane_bench.sv)
# Verilator cannot take a space, which the path of the source may have.
foreach(source ${sources})
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  list(APPEND relative_sources ${source})
endforeach()

# verilate() would run while configuring, before the generated packages exist. Verilator's files
# have unpredictable names, so they are joined into one.
add_custom_command(OUTPUT lane_bench.cpp BYPRODUCTS verilated/Vlane_bench.h
  COMMAND ${CMAKE_COMMAND} -E rm -rf verilated
  COMMAND ${CMAKE_COMMAND} -E env VERILATOR_ROOT=${VERILATOR_ROOT}
          ${VERILATOR_BIN} --cc -Wall --unroll-count 8 --Mdir verilated
          --prefix Vlane_bench ${relative_sources}
  COMMAND sh -c "cat verilated/*.cpp > lane_bench.cpp"
  DEPENDS ${sources} smx_generated smx_sfu_tables VERBATIM)
add_library(smx_lane_bench STATIC lane_bench.cpp
  ${VERILATOR_ROOT}/include/verilated.cpp ${VERILATOR_ROOT}/include/verilated_threads.cpp)
target_compile_options(smx_lane_bench PRIVATE -O0 -w)
target_include_directories(smx_lane_bench SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/verilated
  ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)
target_link_libraries(smx_lane_bench PUBLIC Threads::Threads)

smx_test(arithmetic_test SOURCES *.cpp LINK smx_arch smx_lane_bench PkgConfig::mpfr)
