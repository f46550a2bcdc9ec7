# libFuzzer targets for the readers, which run.sh builds and runs. Other builds only compile them.
option(SMX_FUZZ "Link the fuzz targets; needs Clang" OFF)

function(smx_fuzzer name)
  if(SMX_FUZZ)
    add_executable(${name} ${name}.cpp)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

smx_fuzzer(fuzz_ptx smx_toolchain)
smx_fuzzer(fuzz_assembly smx_assembly)
smx_fuzzer(fuzz_settings smx_arch)
