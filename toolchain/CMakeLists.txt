add_subdirectory(assembly)
smx_library(smx_toolchain
  SOURCES *.cpp parser/*.cpp ir/*.cpp lowering/*.cpp optimizer/*.cpp backend/*.cpp
  LINK smx_arch)
