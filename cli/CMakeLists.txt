smx_library(smx_commands SOURCES compile_cache.cpp disasm.cpp executable.cpp file_kernels.cpp
  launch_plan.cpp nvcc.cpp plan.cpp run.cpp
  LINK smx_host smx_program smx_runtime)

add_subdirectory(sweep)

add_executable(smx main.cpp)
target_compile_definitions(smx PRIVATE SMX_VERSION="${PROJECT_VERSION}")
target_compile_options(smx PRIVATE -O0)  # It only parses options, and CLI11 is slow to optimize.
target_link_libraries(smx PRIVATE smx_sweep CLI11::CLI11)
add_dependencies(smx smx_cudart)

# The headers that `smx nvcc` puts before the toolkit's.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/*.h kepler_era/*.h)
foreach(header ${headers})
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/smx/${header} COPYONLY)
endforeach()
