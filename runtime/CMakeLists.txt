smx_library(smx_program SOURCES run_program.cpp LINK smx_assembly smx_device)
smx_library(smx_runtime
  SOURCES console.cpp device_printf.cpp fat_binary.cpp interrupt.cpp module_layout.cpp
          perfetto.cpp report_options.cpp trace_files.cpp trace_options.cpp
          run_request.cpp services.cpp session.cpp statistics_json.cpp summary.cpp
  LINK smx_host smx_assembly smx_cpp_tb smx_page smx_toolchain Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(smx_runtime PRIVATE
  nlohmann_json::nlohmann_json PkgConfig::zstd PkgConfig::lz4)

# The stand-ins for libcudart, which share all but version.cpp.
file(GLOB cudart_sources CONFIGURE_DEPENDS cudart/*.cpp)
list(FILTER cudart_sources EXCLUDE REGEX "/version.cpp$")
add_library(smx_cudart_objects OBJECT ${cudart_sources})
smx_compile_by_folder(smx_cudart_objects)
target_link_libraries(smx_cudart_objects PUBLIC smx_runtime)

add_custom_target(smx_cudart)
foreach(major 12 13)
  set(target smx_cudart_${major})
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports_${major}.map)
  configure_file(cudart/exports.map.in ${exports} @ONLY)
  add_library(${target} SHARED cudart/version.cpp)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME cudart SUFFIX .so.${major} LINK_DEPENDS ${exports})
  target_compile_definitions(${target} PRIVATE SMX_CUDA_MAJOR=${major})
  target_link_libraries(${target} PRIVATE smx_cudart_objects)
  # The library holds the model and an exit handler, so it must outlive any dlclose.
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}" LINKER:--no-undefined LINKER:-z,nodelete)
  add_dependencies(smx_cudart ${target})
endforeach()

add_library(smx_cuda_driver SHARED cuda_driver/driver.cpp)
set_target_properties(smx_cuda_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
target_link_libraries(smx_cuda_driver PRIVATE smx_options)
add_dependencies(smx_cudart smx_cuda_driver)
add_subdirectory(profiler)
