smx_library(smx_assembly SOURCES *.cpp LINK smx_arch)
