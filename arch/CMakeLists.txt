smx_library(smx_arch SOURCES *.cpp)
add_subdirectory(presets)
add_subdirectory(arithmetic)
add_subdirectory(host)
