# The tools of `make validate`, and the CUDA programs built for tests and timing.
smx_library(smx_forms SOURCES conformance/*.cpp)
target_compile_options(smx_forms PRIVATE -O0)  # Its tables take longer to optimise than to run.
add_executable(smx_write_kernels tools/write_kernels.cpp)
target_link_libraries(smx_write_kernels PRIVATE smx_forms)
file(GLOB sources CONFIGURE_DEPENDS tools/compare/*.cpp)
add_executable(smx_compare_records ${sources})
smx_compile_by_folder(smx_compare_records)
target_link_libraries(smx_compare_records PRIVATE smx_forms smx_assembly smx_host)
add_library(smx_log_copies OBJECT tools/log_copies.cpp)
target_link_libraries(smx_log_copies PRIVATE smx_options)

# smx_cuda_programs(name sources...): builds each into this folder of the build, with `smx nvcc -O2`
# and the copy log. Without nvcc it builds nothing, and the tests that need them are skipped.
function(smx_cuda_programs name)
  set(script ${PROJECT_SOURCE_DIR}/scripts/compile_program.sh)
  file(GLOB headers ${PROJECT_SOURCE_DIR}/cli/kepler_era/*.h ${CMAKE_CURRENT_SOURCE_DIR}/programs/*.h)
  foreach(source ${ARGN})
    cmake_path(GET source STEM program)
    list(APPEND programs ${CMAKE_CURRENT_BINARY_DIR}/${program})
    add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${program}
      COMMAND ${script} $<TARGET_FILE:smx> ${source} $<TARGET_OBJECTS:smx_log_copies> -o ${program}
      DEPENDS ${source} ${script} ${headers} ${PROJECT_SOURCE_DIR}/kernels/harness.h
              ${PROJECT_SOURCE_DIR}/kernels/tools/write_values.h
              ${PROJECT_SOURCE_DIR}/kernels/tools/log_copies.cpp ${PROJECT_SOURCE_DIR}/cli/nvcc.cpp
      COMMENT "Compiling ${program}.cu" VERBATIM)
  endforeach()
  add_custom_target(${name} DEPENDS ${programs})
  add_dependencies(${name} smx smx_log_copies)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cu)
smx_cuda_programs(smx_kernels ${sources})

# All the conformance kernels, in one program.
set(script ${PROJECT_SOURCE_DIR}/scripts/compile_conformance.sh)
add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/run_forms
  COMMAND ${script} $<TARGET_FILE:smx> $<TARGET_FILE:smx_write_kernels> $<TARGET_FILE:smx_forms>
  DEPENDS ${script} smx_write_kernels conformance/run_forms.cu tools/write_values.h
  COMMENT "Compiling the conformance kernels" VERBATIM)
add_custom_target(smx_conformance DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/run_forms)
add_dependencies(smx_conformance smx)
