smx_library(smx_device SOURCES *.cpp LINK smx_arch)
smx_library(smx_functional SOURCES functional/*.cpp LINK smx_device)
