// How CUDA source becomes a program: the cache, `smx nvcc`, and binaries that smx cannot run.
#include "arch/host/files.h"
#include "tests/cli/command_test.h"

namespace smx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Compile : public CudaTest {
 protected:
  void SetUp() override {
    CudaTest::SetUp();
    write_file("my value.h", "#define VALUE 7\n");
    // Only the GPU's side sees the header.
    write_file("my program.cu", R"(
      #ifdef __CUDA_ARCH__
      #include "my value.h"
      #else
      #define VALUE 0
      #endif
      __device__ int answer;
      __global__ void store() { answer = VALUE; }
      int main() {
        store<<<1, 1>>>();
        int status = 0;
        cudaMemcpyFromSymbol(&status, answer, sizeof status);
        return status;
      })");
  }
};

TEST_F(Compile, HappensAgainOnlyAfterAChange) {
  write_script("counting nvcc",
               "[ \"$1\" = --version ] || echo compiled >>log\nexec \"$REAL\" \"$@\"");
  const Command command{
      "env",  "REAL=" + nvcc(), "SMX_NVCC=./counting nvcc", kSmx, "run", "--model",
      "func", "my program.cu"};
  EXPECT_EQ(run(command).status, 7);
  EXPECT_EQ(run(command).status, 7);
  EXPECT_EQ(count_of(read_file("log"), "compiled"), 1);

  write_file("my value.h", "#define VALUE 9\n");
  EXPECT_EQ(run(command).status, 9);
  write_file("my value.h", "#error broken header\n");
  const Result broken = run(command);
  expect_refusal(broken, "nvcc could not compile my program.cu");
  EXPECT_THAT(broken.err, HasSubstr("broken header"));
}

TEST_F(Compile, KeepsAFileNameOutOfTheShell) {
  write_file("$(touch made).cu", "int main() {}");
  expect_refusal(smx({"run", "$(touch made).cu"}), "nvcc cannot take the '$'");
}

TEST_F(Compile, SmxNvccBuildsInStepsAProgramThatRunsByItself) {
  ASSERT_EQ(
      smx({"nvcc", "-arch=sm_35", "-default-stream=per-thread", "-c", "my program.cu", "-o", "p.o"})
          .status,
      0);
  ASSERT_EQ(smx({"nvcc", "p.o", "-o", "p"}).status, 0);
  const Result result = run({"env", "SMX_MODEL=func", "SMX_SET=sm.count=2", "./p"});
  EXPECT_EQ(result.status, 7);
  EXPECT_THAT(result.err, HasSubstr("model func (functional, untimed), k40 with 2 SMs"));
  expect_refusal(run({"env", "SMX_MODEL=quick", "./p"}), "'quick' is not");
}

TEST_F(Compile, PlainNvccNeedsASharedRuntimeAndPtx) {
  const auto build = [&](Command command) {
    command.insert(command.begin(), nvcc());
    const Result result = run(command);
    ASSERT_EQ(result.status, 0) << result.err;
  };
  build({"-arch=sm_75", "-c", "my program.cu", "-o", "p.o"});
  build({"-arch=sm_75", "p.o", "-o", "static"});
  expect_refusal(smx({"run", "static"}), "linked in statically: build it with `smx nvcc`");
  EXPECT_THAT(smx({"disasm", "static"}).out, AllOf(HasSubstr("// store, from "), HasSubstr("STG")));

  // A search path that the loader prefers to LD_LIBRARY_PATH leads to another libcudart.
  write_file("libcudart.so.12", "not ours");
  write_file("libcudart.so.13", "not ours");
  build({"-arch=sm_75", "p.o", "-cudart=shared", "-Xlinker", "--disable-new-dtags,-rpath=.", "-o",
         "shared"});
  EXPECT_EQ(smx({"run", "--model", "func", "shared"}).status, 7);

  build({"-gencode=arch=compute_75,code=sm_75", "-cudart=shared", "my program.cu", "-o", "native"});
  expect_refusal(smx({"run", "native"}), "no PTX: build it with `smx nvcc`");
}

TEST_F(Compile, SeparateFilesLinkWithTheirOwnPrivateNames) {
  const std::string own = R"(
      static __device__ int own = OWN;
      static __global__ void add() { answer += scale(own); })";
  write_file("a.cu", "#define OWN 1\n__device__ int answer;\n__device__ int scale(int);" + own + R"(
      void other();
      int main() {
        add<<<1, 1>>>();
        other();
        int status = 0;
        cudaMemcpyFromSymbol(&status, answer, sizeof status);
        return status;
      })");
  write_file("b.cu", R"(
      #define OWN 10
      extern __device__ int answer;
      __constant__ int factor = 3;
      __device__ int scale(int x) { return factor * x; })" +
                         own + "void other() { add<<<1, 1>>>(); }");
  ASSERT_EQ(smx({"nvcc", "-rdc=true", "a.cu", "b.cu", "-o", "p"}).status, 0);
  EXPECT_EQ(smx({"run", "p"}).status, 33);
  EXPECT_EQ(count_of(smx({"disasm", "p"}).out, ".kernel "), 2);
}

// As Kepler-era makefiles do it: an old target, -lcuda, and the host's compiler to link.
TEST_F(Compile, AnOldProjectBuildsAndKeepsItsRegisterLimit) {
  write_file("k.cu", R"(
      #include <cuda.h>
      texture<int> numbers;
      __global__ void many(volatile int* x) {
        int held[40];
        for (int i = 0; i < 40; ++i) held[i] = x[i];
        for (int i = 0; i < 40; ++i) x[i] = held[39 - i] + tex1Dfetch(numbers, 0);
      }
      int main() {
        size_t free_bytes = 0, bytes = 0;
        int* x = 0;
        cudaFuncAttributes attributes;
        cuMemGetInfo(&free_bytes, &bytes);
        cudaMalloc(&x, 160);
        if (bytes >> 30 != 12 || cudaBindTexture(0, numbers, x) != cudaSuccess) return 1;
        many<<<1, 1>>>(x);
        cudaFuncGetAttributes(&attributes, many);
        return attributes.numRegs;
      })");
  write_file("driver.c", R"(
      #include <cuda_runtime_api.h>
      int cuModuleLoad();
      int load(struct cudaDeviceProp* gpu) {
        return cuModuleLoad() + cudaThreadSynchronize() + gpu->clockRate;
      })");
  ASSERT_EQ(smx({"nvcc", "-arch", "sm_13", "-maxrregcount=32", "-c", "k.cu", "driver.c"}).status,
            0);
  EXPECT_THAT(run({"nm", "-u", "k.o"}).out, testing::Not(HasSubstr("__cxa_guard")));
  ASSERT_EQ(run({nvcc(), "-cudart=shared", "-nodlink", "k.o", "-lcuda", "-o", "p"}).status, 0);
  EXPECT_THAT(smx({"run", "p"}).status, AllOf(testing::Gt(24), testing::Le(32)));
  ASSERT_EQ(smx({"nvcc", "k.o", "driver.o", "-lcuda", "-o", "p"}).status, 0);
  expect_refusal(smx({"run", "p"}), "uses cuModuleLoad of CUDA's driver API");
}

TEST_F(Compile, AProgramNeedsNoKernel) {
  write_file("query.cpp", R"(
      #include <cuda_runtime.h>
      int main() {
        cudaDeviceProp gpu;
        cudaGetDeviceProperties(&gpu, 0);
        return gpu.clockRate / 5000;
      })");
  ASSERT_EQ(smx({"nvcc", "query.cpp", "-o", "p"}).status, 0);
  EXPECT_EQ(smx({"run", "p"}).status, 149);
}

TEST_F(Compile, AProgramOfTodayMayUseTheOldNames) {
  write_file("k.cu",
             "struct surface { int texture; };\nint texture = 5;\n"
             "int main() { cudaFree(0); return surface{texture}.texture; }");
  const Result result = smx({"run", "k.cu"});
  EXPECT_EQ(result.status, 5);
  EXPECT_THAT(result.err, testing::Not(HasSubstr("error")));
}

TEST_F(Compile, DisasmReadsCudaAndPtx) {
  write_file("k.cu", "__global__ void twice(float* x) {\n  *x += *x;\n}\n");
  EXPECT_THAT(smx({"disasm", "k.cu"}).out, AllOf(HasSubstr("FADD"), HasSubstr("k.cu:2")));
  const std::string head = ".version 8.0\n.target sm_75\n.address_size 64\n.entry k() {\n";
  write_file("good.ptx", head + "ret;\n}\n");
  EXPECT_THAT(smx({"disasm", "good.ptx"}).out, HasSubstr("EXIT"));
  write_file("bad.ptx", head + "frobnicate;\nret;\n}\n");
  const Result bad = smx({"disasm", "bad.ptx"});
  expect_refusal(bad, "bad.ptx:5");
  EXPECT_THAT(bad.err, HasSubstr("frobnicate"));
}

}  // namespace
}  // namespace smx::test
