// The whole study set in one program, which compiles in a fraction of the time of its fourteen.
// Usage: study_set PROGRAM [n]. DAMAGE=K spoils a word of the K-th result that it copies back.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

// The flag that ends a loop is a single word, and no result.
cudaError_t copy_with_damage(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  static int results = 0;
  const cudaError_t status = cudaMemcpy(to, from, bytes, kind);
  const char* damage = std::getenv("DAMAGE");
  if (kind == cudaMemcpyDeviceToHost && bytes > 4 && damage && ++results == std::atoi(damage)) {
    static_cast<unsigned*>(to)[bytes / 4 - 1] ^= 1U << 30;
    std::puts("damaged");
  }
  return status;
}
#define cudaMemcpy copy_with_damage

#include "../../../kernels/study/study.h"

namespace atax_program {
#include "../../../kernels/study/atax.cu"
}
namespace backprop_program {
#include "../../../kernels/study/backprop.cu"
}
namespace bfs_program {
#include "../../../kernels/study/bfs.cu"
}
namespace bicg_program {
#include "../../../kernels/study/bicg.cu"
}
namespace conv2d_program {
#include "../../../kernels/study/conv2d.cu"
}
namespace fdtd_program {
#include "../../../kernels/study/fdtd.cu"
}
namespace gemm_program {
#include "../../../kernels/study/gemm.cu"
}
namespace gesummv_program {
#include "../../../kernels/study/gesummv.cu"
}
namespace hotspot_program {
#include "../../../kernels/study/hotspot.cu"
}
namespace kmeans_program {
#include "../../../kernels/study/kmeans.cu"
}
namespace pathfinder_program {
#include "../../../kernels/study/pathfinder.cu"
}
namespace spmv_program {
#include "../../../kernels/study/spmv.cu"
}
namespace syr2k_program {
#include "../../../kernels/study/syr2k.cu"
}
namespace syrk_program {
#include "../../../kernels/study/syrk.cu"
}

int main(int argc, char** argv) {
  const std::map<std::string, int (*)(int, char**)> programs{
      {"atax", atax_program::main},
      {"backprop", backprop_program::main},
      {"bfs", bfs_program::main},
      {"bicg", bicg_program::main},
      {"conv2d", conv2d_program::main},
      {"fdtd", fdtd_program::main},
      {"gemm", gemm_program::main},
      {"gesummv", gesummv_program::main},
      {"hotspot", hotspot_program::main},
      {"kmeans", kmeans_program::main},
      {"pathfinder", pathfinder_program::main},
      {"spmv", spmv_program::main},
      {"syr2k", syr2k_program::main},
      {"syrk", syrk_program::main},
  };
  return argc > 1 ? programs.at(argv[1])(argc - 1, argv + 1) : 2;
}
