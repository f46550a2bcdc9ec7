// The seam between the chip and an SM: what goes in and what comes out in one cycle.
//
// The SystemC SM, the Verilated RTL and the lock-step pair all stand behind it. Counters and bounds
// checks are computed from the outputs, so they are the same whichever model ran.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>

#include "arch/instruction.h"
#include "arch/kernel.h"
#include "arch/lanes.h"
#include "arch/settings.h"
#include "arch/stall.h"

namespace smx {

constexpr unsigned kMaxSchedulers = 4;
constexpr unsigned kMaxWarps = 64;
constexpr unsigned kMaxBlocks = 16;
constexpr unsigned kLineBytes = 128;
constexpr unsigned kSectorBytes = 32;
constexpr unsigned kRequestCredits = 128;  // An SM starts with these, and spends one a request.

using Line = std::array<uint8_t, kLineBytes>;

// Starts one warp. The chip allocates the SM's slots, registers and shared memory, and sends a
// block's warps one after another. Registers and shared memory keep whatever they held.
struct WarpLaunch {
  uint8_t warp = 0;            // Slot. Its scheduler is warp % schedulers.
  uint8_t block = 0;           // Slot.
  uint8_t block_warps = 0;     // On a block's first warp, how many it has; on the others, 0.
  uint16_t register_base = 0;  // Among its scheduler's 32-lane registers; a multiple of 8.
  uint32_t pc = 0;
  LaneMask lanes = 0;
  uint32_t shared_base = 0;  // A multiple of 256.
  // A multiple of kLineBytes. Word w of a lane's local memory lies at base + 128 w + 4 lane.
  uint64_t local_base = 0;
  std::array<uint64_t, kConstantBanks> constant_base{};
  std::array<uint32_t, 3> block_id{};
  Lanes thread_ids{};
};

// Sent before a grid's first block on an SM. It drops L1's clean lines and empties the constant and
// read-only caches. Only an SM without blocks may get a new split or bank mode; a new split drops
// all of L1. Dirty local lines may be written back long after their block has ended.
struct GridStart {
  uint8_t shared_kb = 48;
  bool wide_banks = false;  // The 8-byte bank mode.
  bool new_code = false;    // Also empty the instruction cache.
};

SMX_NAMED_ENUM(RequestKind, Read, Write, Atomic, CompareSwap, Fence);

// One 128-byte line's worth of traffic. The chip applies an SM's requests in the order sent, and
// may reply in any order. Instruction and constant reads may run past what was loaded.
struct MemoryRequest {
  RequestKind kind = RequestKind::Read;
  bool wants_reply = false;  // Reads and fences always do, and writes never.
  uint8_t tag = 0;
  uint8_t sectors = 0;   // The 32-byte sectors touched.
  uint64_t address = 0;  // Of the line.
  // Writes and atomics: the bytes touched, and their data or operands in place.
  std::array<uint64_t, 2> byte_mask{};
  Line data{};
  // Atomics act on each marked element; a compare-and-swap marks only one.
  Atomic atomic = Atomic::ADD;
  uint8_t element_bytes = 0;
  uint64_t compare = 0;
};

// The requested sectors in place; for an atomic, as they were before it.
struct MemoryReply {
  uint8_t tag = 0;
  Line data{};
};

// The context port, through which the chip saves a block and resumes it, here or on another SM.
// A command is carried out in the cycle after it is given. chip/context_switch.h has the sequences.
// clang-format off
SMX_NAMED_ENUM(ContextOperation,
  None,
  Freeze,   // The warp in this slot, now or later, issues only while it has a lock or two paths.
  Thaw,     // Every frozen warp goes on.
  Release,  // Every frozen warp leaves its slot, without ending its block.
  Flush,    // L1 writes its dirty lines back, and drops all of its lines.
  Read,     // These two, and Release, are for a block whose warps are all frozen and have drained.
  Write
);
SMX_NAMED_ENUM(ContextPart,
  Status,      // Read only. Word 0: the warp is resident. Word 1: its PC.
  Predicates,  // With the carry.
  Paths,       // Its lane masks, and what they wait for.
  LanePcs,
  SyncMasks,
  Barriers,    // Those of the warp's block, and the one that the warp waits at.
  Register,    // The index counts among the registers of the warp's scheduler.
  Shared       // The index counts lines of the SM's shared memory.
);
// clang-format on

struct ContextCommand {
  ContextOperation operation = ContextOperation::None;
  ContextPart part = ContextPart::Status;
  uint8_t warp = 0;  // Slot.
  uint16_t index = 0;
  Lanes data{};
};

struct SmInputs {
  uint64_t cycle = 0;
  const GridStart* grid_start = nullptr;  // Not in the same cycle as a launch.
  const WarpLaunch* launch = nullptr;
  const MemoryReply* reply = nullptr;  // Offered again each cycle until it is taken.
  uint8_t credits = 0;                 // Returned in this cycle.
  const ContextCommand* context = nullptr;
};

SMX_NAMED_ENUM(Lookup, None, Hit, Miss);

struct IssueProbe {
  uint8_t count = 0;          // Instructions issued: 0, 1 or 2.
  Stall stall = Stall::Idle;  // If none was.
  Lookup fetch = Lookup::None;
  Lookup constant = Lookup::None;
  // The warp that issued. On a stall other than Idle, the first warp with that reason (for
  // RegisterBank, the last to issue) and the PC of its next instruction.
  uint8_t warp = 0;
  uint8_t path = 0;  // Which of its two, under dual-path execution.
  uint32_t pc = 0;
  // If any was issued:
  std::array<uint64_t, 2> words{};
  std::array<LaneMask, 2> lanes{};  // Active, and with a true guard.
};

// What the load/store unit did in a cycle. Each but Fill is one pass of an instruction.
// clang-format off
SMX_NAMED_ENUM(MemoryEvent,
  None,
  Fill,            // A reply was written to registers.
  NoLanes,         // An instruction with no active lane was dropped.
  Shared,          // A shared access's first pass.
  SharedConflict,  // Each of its further passes.
  Constant,        // One address of an LDC, read from the constant cache.
  L1Hit,
  L1Miss,  // Also when it joins a miss in flight.
  ReadOnlyHit,
  ReadOnlyMiss,
  UncachedLoad,
  Store,       // Sent to the chip.
  LocalStore,  // Kept in L1.
  Atomic,
  Fence,
  WriteBack   // A dirty line made room; the pass is tried again.
);
// clang-format on

// A memory instruction with active lanes, other than a fence. It is shown once, no later than its
// first pass.
struct AccessProbe {
  uint8_t warp = 0;
  uint32_t pc = 0;
  Space space = Space::None;
  bool writes = false;
  uint8_t bytes = 0;  // Of each lane.
  uint8_t bank = 0;   // Of a constant access.
  LaneMask lanes = 0;
  LaneAddresses addresses{};  // Within the space: before the shared, local or bank base is added.
};

// The ports through which results reach a scheduler's registers.
enum class WritePort : uint8_t { Alu, SharedAlu, Fp64, Sfu, Shuffle, Memory };
constexpr unsigned kWritePorts = 6;

struct WriteProbe {
  bool valid = false;
  uint8_t warp = 0;
  uint32_t pc = 0;
  LaneMask lanes = 0;
  uint8_t reg = kZeroRegister;
  uint8_t width = 0;  // Registers written.
  uint8_t predicate = kTruePredicate;
  LaneMask predicate_value = 0;
  std::array<Lanes, 4> values{};
};
using WriteProbes = std::array<std::array<WriteProbe, kWritePorts>, kMaxSchedulers>;

// Pointers are null when there is nothing to show, and hold until the next step.
struct SmOutputs {
  const MemoryRequest* request = nullptr;
  bool reply_taken = false;
  uint16_t blocks_done = 0;  // Slots whose warps have all ended, with every request sent.
  // A context command or a flush is under way, or a frozen warp has not yet drained.
  bool context_busy = false;
  const Lanes* context_data = nullptr;  // Of the last cycle's Read.

  // The probe.
  uint8_t resident_warps = 0;
  MemoryEvent memory_event = MemoryEvent::None;
  // The instruction that the event belongs to, unless that is None. A flush's are 0.
  uint8_t memory_warp = 0;
  uint32_t memory_pc = 0;
  bool request_buffered = false;  // A pass went into the request buffer; its event comes later.
  std::array<IssueProbe, kMaxSchedulers> issue{};
  const AccessProbe* access = nullptr;
  const WriteProbes* writes = nullptr;  // Only after watch_writes().
};

struct SmInsides;

class SmModel {
 public:
  virtual ~SmModel() = default;

  // Runs one cycle, and never calls the SystemC kernel. Throws Error on a lock-step difference.
  //
  // An SM comes to rest settle_cycles() after the last step that had an input, an issue, a fetch,
  // a constant lookup, a stall for replays or by the policy, a memory event, a request sent or
  // buffered, or a change of resident warps. Until its next input every step would give the same
  // outputs, so the chip may skip those steps.
  virtual const SmOutputs& step(const SmInputs& inputs) = 0;

  // After a step with none of those but a stall, a model may know better: without an input, every
  // step before this cycle would give the same outputs, and may be skipped.
  virtual uint64_t unchanged_before(uint64_t /*next_cycle*/) const { return 0; }

  // Returns to the state after construction.
  virtual void reset() = 0;

  virtual void watch_writes() = 0;

  // For waveforms: the state in which step() will begin this cycle. Call watch_writes() first.
  virtual void look_inside(uint64_t /*cycle*/, SmInsides& /*insides*/) {}
};

constexpr unsigned settle_cycles(const Settings& settings) {
  return 8 + std::max({32U, settings.shared_latency, settings.l1_latency, settings.readonly_latency,
                       settings.constant_refill});
}

// Called while the chip is elaborated, once for each SM.
using SmFactory = std::function<std::unique_ptr<SmModel>(const Settings&, unsigned sm)>;

}  // namespace smx
