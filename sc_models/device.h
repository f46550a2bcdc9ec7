// A GPU as the runtime sees it. The functional model and the SystemC chip both implement it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "arch/error.h"
#include "arch/instruction.h"
#include "arch/kernel.h"
#include "arch/settings.h"
#include "sc_models/device_memory.h"
#include "sc_models/statistics.h"

namespace smx {

// A kernel whose code and literals are in device memory.
struct LoadedKernel {
  KernelImage image;
  uint32_t pc = 0;
  uint64_t literals = 0;
  uint64_t user_constants = 0;
  std::vector<Instruction> instructions;  // The code, decoded.

  // How far the constant operands reach into a bank, and one that reaches so far.
  struct Reach {
    uint32_t bytes = 0;
    uint32_t pc = 0;
  };
  std::array<Reach, kConstantBanks> constant_reach{};
};

struct Launch {
  std::shared_ptr<const LoadedKernel> kernel;
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;
  uint32_t shared_kb = 0;   // The split that the program prefers, or 0 for the setting.
  uint32_t bank_bytes = 0;  // The bank mode that it asks for, or 0 for the setting.
};

// A launch that the GPU cannot run.
class LaunchError : public Error {
 public:
  enum class Kind : uint8_t { Configuration, SharedMemory, Resources };
  LaunchError(Kind kind, const Error& error) : Error(error), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// What stopped a running kernel.
class KernelFault : public Error {
 public:
  enum class Kind : uint8_t { IllegalAddress, Misaligned, Trap, Deadlock, CycleLimit };
  KernelFault(Kind kind, const Error& error) : Error(error), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct RunOptions {
  uint64_t max_cycles =
      0;                 // Of kernel time, or warp instructions in the functional model. 0: none.
  unsigned threads = 1;  // Host threads that may step SMs.
  std::function<void(const std::string&)> warn{};
  // Called many times a second while a kernel runs.
  std::function<void(const std::string& kernel, uint64_t blocks_done, uint64_t blocks)> progress{};
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const Settings& settings() const = 0;
  virtual DeviceMemory& memory() = 0;

  // `user_constants` is the address of the module's constant bank, or 0 if it has none.
  virtual std::shared_ptr<const LoadedKernel> load(KernelImage image, uint64_t user_constants) = 0;

  // Only enqueues; grids run in order. Throws LaunchError.
  virtual void launch(Launch launch) = 0;

  // Runs every enqueued grid to its end. Throws KernelFault, or Error for a lock-step difference;
  // either drops all enqueued work.
  virtual void synchronize() = 0;

  // Tells an idle device that the host has read or written this range, which takes time and
  // passes through L2.
  virtual void host_transfer(uint64_t address, uint64_t bytes, bool to_device) = 0;

  // Simulated time, in SM cycles.
  virtual uint64_t now() const = 0;

  // Of the grids that have ended.
  virtual const Statistics& statistics() const = 0;
};

}  // namespace smx
