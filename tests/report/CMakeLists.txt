smx_test(report_test SOURCES *.cpp ../cli/command_test.cpp
  LINK smx_commands nlohmann_json::nlohmann_json)
add_dependencies(report_test smx smx_kernels smx_puzzles smx_rtl)
