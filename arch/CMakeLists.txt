smx_library(smx_arch SOURCES *.cpp)
