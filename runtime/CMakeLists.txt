smx_library(smx_program SOURCES run_program.cpp LINK smx_assembly smx_device)
