// Device memory, and the checks on loading and launching, which all models share.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <map>
#include <random>

#include "sc_models/functional/functional_device.h"
#include "tests/support/expect_fault.h"
#include "toolchain/assembly/assembler.h"

namespace smx::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint64_t kMegabyte = 1 << 20;

long peak_kb() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST(DeviceMemory, AddressesFollowTheOrderOfAllocation) {
  DeviceMemory memory({});
  EXPECT_EQ(memory.allocate(1), kHeapBase);
  EXPECT_EQ(memory.allocate(256), kHeapBase + 512);
  EXPECT_EQ(memory.allocate(0), kHeapBase + 1024);
  EXPECT_EQ(memory.find(kHeapBase + 767)->address, kHeapBase + 512);
  EXPECT_EQ(memory.find(kHeapBase + 768), nullptr);
  EXPECT_THAT(memory.describe(kHeapBase + 500), HasSubstr("12 bytes before the 256-byte"));
  EXPECT_THAT([&] { memory.bytes(kHeapBase + 513, 256); },
              ThrowsMessage<Error>(HasSubstr("1 bytes into")));
  EXPECT_THROW(memory.bytes(kHeapBase + 513, ~uint64_t{0}), Error);
  EXPECT_FALSE(memory.free(kHeapBase + 513));
  EXPECT_TRUE(memory.free(kHeapBase + 512));
  EXPECT_FALSE(memory.free(kHeapBase + 512));
}

TEST(DeviceMemory, HasTheGpusCapacityAndCostsNothingUntouched) {
  const long before = peak_kb();
  DeviceMemory memory({});
  EXPECT_EQ(memory.allocate(~uint64_t{0}), std::nullopt);
  EXPECT_EQ(memory.allocate(12288 * kMegabyte), std::nullopt);
  EXPECT_EQ(memory.allocate(12287 * kMegabyte), kHeapBase);
  EXPECT_EQ(memory.allocate(kMegabyte), std::nullopt);
  for (uint64_t i = 0; i < 100; ++i)
    memory.bytes(kHeapBase + i * 100 * kMegabyte, 1)[0] = std::byte{1};
  memory.free(kHeapBase);
  EXPECT_LT(peak_kb() - before, 8192);
}

TEST(DeviceMemory, FreedMemoryIsMergedZeroedAndReused) {
  Settings settings;
  settings.dram_mb = 1;
  DeviceMemory memory(settings);
  std::mt19937 random(1);
  std::map<uint64_t, uint64_t> held;
  for (int round = 0; round < 1000; ++round) {
    const uint64_t bytes = 1 + random() % 20000;
    if (const auto address = memory.allocate(bytes)) {
      const std::span<std::byte> data = memory.bytes(*address, bytes);
      ASSERT_EQ(std::count(data.begin(), data.end(), std::byte{0}), bytes);
      std::fill(data.begin(), data.end(), std::byte{1});
      held[*address] = bytes;
    } else {
      const auto victim = std::next(held.begin(), static_cast<long>(random() % held.size()));
      const std::span<std::byte> data = memory.bytes(victim->first, victim->second);
      ASSERT_EQ(std::count(data.begin(), data.end(), std::byte{1}), data.size());
      memory.free(victim->first);
      held.erase(victim);
    }
  }
  for (const auto& [address, bytes] : held) memory.free(address);
  EXPECT_EQ(memory.free_bytes(), kMegabyte);
  EXPECT_EQ(memory.allocate(kMegabyte - DeviceMemory::kAlignment), kHeapBase);
}

TEST(Launch, AnImpossibleOneIsRefusedByName) {
  using enum LaunchError::Kind;
  struct Case {
    const char* code;
    Dim3 grid;
    Dim3 block;
    uint32_t dynamic_shared;
    LaunchError::Kind kind;
    const char* message;
  };
  const Case cases[] = {
      {"", {0}, {}, 0, Configuration, "cannot launch kernel 'kernel': its grid is 0 x 1 x 1"},
      {"", {1, 65536}, {}, 0, Configuration, "to 2147483647 x 65535 x 65535"},
      {"", {}, {1, 1, 65}, 0, Configuration, "its block is 1 x 1 x 65"},
      {"", {}, {33, 32}, 0, Configuration, "1056 threads in a block, and the limit is 1024"},
      {".shared 4", {}, {}, 49149, SharedMemory, "49153 bytes of shared memory"},
      {".shared 4", {}, {}, ~0U, SharedMemory, "4294967299 bytes of shared memory"},
      {"MOV R0, c[0][0x40]",
       {},
       {},
       0,
       Configuration,
       "t.s:1 reads up to byte 68 of constant bank 0"},
      {".registers 65", {}, {1024}, 0, Resources, "1024 threads with 72 registers each"},
      {".registers 129", {}, {}, 0, Resources, "129 registers in a thread, and the limit is 128"},
  };
  const auto device =
      make_functional_device(load_settings("k40", {"limits.thread_registers=128"}), {});
  for (const Case& bad : cases) {
    Launch launch;
    launch.kernel = device->load(assemble(std::string(bad.code) + "\nEXIT", "t.s").kernel, 0);
    launch.grid = bad.grid;
    launch.block = bad.block;
    launch.dynamic_shared_bytes = bad.dynamic_shared;
    EXPECT_THAT(message_of<LaunchError>(bad.kind, [&] { device->launch(launch); }),
                HasSubstr(bad.message));
  }
}

TEST(Load, CodeMayNameOnlyTheKernelsRegisters) {
  KernelImage image = assemble("DADD R2, R0, R0\nEXIT", "t.s").kernel;
  image.registers = 3;
  image.cuda_files = {"t.cu"};
  image.lines[0].cuda_line = 9;
  EXPECT_THAT(
      [&] { make_functional_device({}, {})->load(image, 0); },
      ThrowsMessage<Error>("t.cu:9 (t.s:1): kernel 'kernel' has 3 registers, but names R3"));
}

}  // namespace
}  // namespace smx::test
