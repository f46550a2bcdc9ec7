// What a run did, kernel by kernel and instruction by instruction.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "sc_models/device.h"
#include "sc_models/sm_interface.h"

namespace smx::profiler {

class PipelineLog;

inline double share(double part, double whole) { return whole == 0 ? 0 : part / whole; }

struct Traffic {
#define SMX_TRAFFIC(name, ...) uint64_t name = 0;
#include "runtime/profiler/measures.def"

  Traffic& operator+=(const Traffic& other) {
#define SMX_TRAFFIC(name, ...) name += other.name;
#include "runtime/profiler/measures.def"
    return *this;
  }
  uint64_t replays() const { return transactions - std::min(transactions, needed_transactions); }
};

// Of an instruction, or summed over a line or a kernel. Idle slots, fetches, constant operands,
// write-backs, L2 and DRAM belong to no instruction.
struct Counts {
  Counters counters;
  Traffic traffic;

  Counts& operator+=(const Counts& other) {
    counters += other.counters;
    traffic += other.traffic;
    return *this;
  }
  // Of a memory instruction: its issues with no lane, which take the load/store unit a cycle each.
  uint64_t empty_accesses() const { return counters.warp_instructions - traffic.accesses; }
  uint64_t slots() const {
    uint64_t sum = counters.issued_slots;
    for (const uint64_t stalled : counters.stalls) sum += stalled;
    return sum;
  }
};

// When and where an instruction can be watched.
struct Moment {
  uint64_t cycle = 0;
  uint64_t launch = 0;  // 0 if it never issued.
  uint8_t sm = 0;
  uint8_t warp = 0;  // Slot.
};

// The access of an instruction that took the most passes.
struct WorstAccess {
  unsigned passes = 0;
  bool wide_banks = false;
  Moment moment;
  AccessProbe access;
};

struct InstructionProfile : Counts {
  Moment moment;
  std::shared_ptr<const WorstAccess> worst;
};

// All launches of one kernel.
struct KernelProfile {
  std::shared_ptr<const LoadedKernel> kernel;
  std::vector<InstructionProfile> instructions;
  std::vector<const KernelStatistics*> launches;  // In the order in which they ended.
  const KernelStatistics* longest = nullptr;
  Counters counters;
  uint64_t idle_beside_others = 0;  // Idle slots of launches that mostly ran beside other grids.
  std::shared_ptr<const PipelineLog> pipeline;

  const KernelImage& image() const { return kernel->image; }
  const Instruction& code(size_t index) const { return kernel->instructions[index]; }
};

}  // namespace smx::profiler
