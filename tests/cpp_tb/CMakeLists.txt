smx_test(wave_test SOURCES *.cpp ../cli/command_test.cpp
  LINK smx_commands smx_random_cases nlohmann_json::nlohmann_json)
add_dependencies(wave_test smx smx_rtl)

# Verilator's makefile builds the plug-in. This puts our part of it under our warnings and linter.
find_package(verilator REQUIRED)
add_library(smx_plugin_check OBJECT ${PROJECT_SOURCE_DIR}/cpp_tb/plugin/verilated_sm.cpp)
target_compile_options(smx_plugin_check PRIVATE -O0)
target_include_directories(smx_plugin_check SYSTEM PRIVATE
  ${SMX_GENERATED_DIR} ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)
target_link_libraries(smx_plugin_check PRIVATE smx_options)
add_dependencies(smx_plugin_check smx_rtl)
