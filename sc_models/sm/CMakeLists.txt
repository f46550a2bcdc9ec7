smx_library(smx_sc_sm SOURCES *.cpp LINK smx_device smx_host PkgConfig::systemc ${CMAKE_DL_LIBS})
target_compile_definitions(smx_sc_sm PRIVATE
  SMX_POLICY_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/build_policy.sh")
# As one translation unit, the units' steps are inlined into the SM's.
set_target_properties(smx_sc_sm PROPERTIES UNITY_BUILD ON)
