# make bench. Nothing here is built for the tests.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(smx_bench EXCLUDE_FROM_ALL ${sources})
smx_compile_by_folder(smx_bench)
target_compile_options(smx_bench PRIVATE -O0)
target_link_libraries(smx_bench PRIVATE smx_host nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cu)
smx_cuda_programs(smx_bench_programs ${sources})
