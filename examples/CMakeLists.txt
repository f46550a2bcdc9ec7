# A SystemC platform that holds two GPUs. docs/embedding.md describes it.
add_executable(smx_rdma_example rdma/platform.cpp)
target_link_libraries(smx_rdma_example PRIVATE smx_assembly smx_cpp_tb)

# Four slow kernels, for docs/report.md and its tests.
smx_cuda_programs(smx_puzzles ${CMAKE_CURRENT_SOURCE_DIR}/puzzles.cu)
