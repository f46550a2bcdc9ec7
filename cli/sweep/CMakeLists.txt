smx_library(smx_sweep SOURCES *.cpp LINK smx_commands)
target_link_libraries(smx_sweep PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
target_compile_options(smx_sweep PRIVATE -O1)  # The points take the time, and not the sweep.
