# Files and other programs on the machine that runs the model.
smx_library(smx_host SOURCES *.cpp)
