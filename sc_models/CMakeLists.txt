smx_library(smx_device SOURCES *.cpp LINK smx_arch)
