// A GPU as the runtime sees it. The functional model and the SystemC chip both implement it.
#pragma once

#include <array>
#include <atomic>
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
  std::vector<bool> only_waits;           // For each instruction; see polling_loops.h.
  bool polls = false;                     // It may wait for a write to global memory.

  // How far the constant operands reach into a bank, and one that reaches so far.
  struct Reach {
    uint32_t bytes = 0;
    uint32_t pc = 0;
  };
  std::array<Reach, kConstantBanks> constant_reach{};
};

using BlockId = std::array<uint32_t, 3>;

class HostQueues;
class Observer;
class ThreadCall;

using StreamId = uint64_t;
constexpr StreamId kDefaultStream = 0;
constexpr uint64_t kAllSms = ~uint64_t{0};  // A set of SMs has bit n for SM n.

// A thread that calls on the host, as arch/service.h describes.
struct ServiceCaller {
  uint64_t slot = 0;
  BlockId block{};
  BlockId thread{};
  uint64_t id = 0;  // Unlike its slot, this is the thread's alone, and stays when it is suspended.
  ThreadCall* gpu = nullptr;  // For launching children; see grids/thread_call.h.
};

// Takes a thread's word and gives the reply. An Error that it throws is that thread's fault.
using ServiceHandler = std::function<uint64_t(const ServiceCaller&, uint64_t word)>;

struct Launch {
  std::shared_ptr<const LoadedKernel> kernel;
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;
  uint32_t shared_kb = 0;   // The split that the program prefers, or 0 for the setting.
  uint32_t bank_bytes = 0;  // The bank mode that it asks for, or 0 for the setting.
  uint64_t workspace = 0;   // Of a cooperative launch, all of whose blocks must fit at once.
  ServiceHandler serve{};
  StreamId stream = kDefaultStream;
  std::function<void()> on_start{};     // Before its first block.
  std::function<void()> on_complete{};  // After its last child, or when a fault drops it.
};

// A launch that the GPU cannot run.
class LaunchError : public Error {
 public:
  enum class Kind : uint8_t { Configuration, SharedMemory, Resources, TooManyBlocks };
  LaunchError(Kind kind, const Error& error) : Error(error), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// What stopped a running kernel.
class KernelFault : public Error {
 public:
  enum class Kind : uint8_t {
    IllegalAddress,
    Misaligned,
    Trap,
    Assertion,
    Deadlock,
    CycleLimit,
    Interrupted
  };
  KernelFault(Kind kind, const Error& error) : Error(error), kind_(kind) {}
  Kind kind() const { return kind_; }
  // The user stopped it. The statistics then hold what the grid did so far.
  bool was_asked_for() const { return kind_ == Kind::CycleLimit || kind_ == Kind::Interrupted; }

 private:
  Kind kind_;
};

struct RunOptions {
  // Of kernel time, or warp instructions in the functional model. 0 is no limit.
  uint64_t max_cycles = 0;
  unsigned threads = 1;  // Host threads that step SMs. With 0, several do whenever that is faster.
  const std::atomic<bool>* interrupted = nullptr;  // Stops the running grid soon after it is set.
  std::function<void(const std::string&)> warn{};
  // Called many times a second while a kernel runs.
  std::function<void(const std::string& kernel, uint64_t blocks_done, uint64_t blocks)> progress{};
  std::vector<Observer*> observers{};  // They outlive the device; see observer.h.
};

// How far Device::run() goes.
enum class Pace : uint8_t {
  UpToHost,   // To the host's time.
  HostWaits,  // Until nothing more can happen, and the host's time follows. It finds deadlocks.
  Ahead       // The same, but the host's time stays, and the host may yet end a kernel's wait.
};

// The host has a clock of its own. Work that it enqueues starts no earlier than that clock said,
// so the results do not depend on when the GPU is simulated.
class Device {
 public:
  virtual ~Device() = default;

  virtual const Settings& settings() const = 0;
  virtual DeviceMemory& memory() = 0;

  // `user_constants` is the address of the module's constant bank, or 0 if it has none.
  virtual std::shared_ptr<const LoadedKernel> load(KernelImage image, uint64_t user_constants) = 0;

  // Streams, and all that they can hold; see grids/host_queues.h.
  virtual HostQueues& queues() = 0;
  // Only enqueues. Throws LaunchError.
  virtual void launch(Launch launch) = 0;
  virtual void limit_pending_children(uint64_t launches) = 0;

  // The host's time, in SM cycles.
  virtual uint64_t now() const = 0;
  virtual void spend(uint64_t cycles) = 0;

  // Simulates, and stops early if `enough` says so, which it is often asked. Throws KernelFault, or
  // Error for a lock-step difference; either drops all enqueued work.
  virtual void run(Pace pace, const std::function<bool()>& enough) = 0;
  void synchronize() {
    run(Pace::HostWaits, [] { return false; });
  }

  // Takes the time of a blocking copy, whose data the caller moves, and passes it through L2.
  virtual void host_transfer(uint64_t address, uint64_t bytes, bool to_device) = 0;

  // Of the grids that have ended, or that the user stopped.
  virtual const Statistics& statistics() const = 0;
};

}  // namespace smx
