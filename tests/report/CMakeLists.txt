# The fixture of the command's tests is compiled with these, as one file.
smx_test(report_test SOURCES *.cpp ../cli/command_test.cpp
  LINK smx_commands nlohmann_json::nlohmann_json)
set_source_files_properties(../cli/command_test.cpp PROPERTIES UNITY_GROUP report)
add_dependencies(report_test smx smx_kernels smx_puzzles smx_rtl)
