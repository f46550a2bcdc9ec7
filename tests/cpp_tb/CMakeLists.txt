smx_test(wave_test SOURCES *.cpp LINK smx_host nlohmann_json::nlohmann_json)
add_dependencies(wave_test smx smx_rtl)
