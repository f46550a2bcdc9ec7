# The fixture of the command's tests is compiled with these, as one file.
smx_test(sweep_test SOURCES *.cpp ../cli/command_test.cpp LINK smx_sweep nlohmann_json::nlohmann_json)
set_source_files_properties(../cli/command_test.cpp PROPERTIES UNITY_GROUP sweep)

smx_cuda_programs(smx_study_set ${CMAKE_CURRENT_SOURCE_DIR}/programs/study_set.cu)
file(GLOB study CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/study/*.cu ${PROJECT_SOURCE_DIR}/kernels/study/*.h)
add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/study_set APPEND DEPENDS ${study})

add_library(smx_loopback_host MODULE preload/loopback_host.cpp)
set_target_properties(smx_loopback_host PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(sweep_test smx smx_loopback_host smx_rtl smx_study_set)
