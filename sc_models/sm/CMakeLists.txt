smx_library(smx_sc_sm SOURCES *.cpp LINK smx_arch PkgConfig::systemc)
# As one translation unit, the units' steps are inlined into the SM's.
set_target_properties(smx_sc_sm PROPERTIES UNITY_BUILD ON)
