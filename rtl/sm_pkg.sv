// The types and constants that the SM's units share. The instruction tables are in isa_pkg, which
// is generated from arch/. Types are sized for the largest SM.
package sm_pkg;
  import isa_pkg::*;

  localparam int WarpSize = 32;
  localparam int Paths = 2;  // Of a warp. Without dual-path execution, only path 0 runs.
  localparam int Blocks = 16;
  localparam int BarriersPerBlock = 16;
  localparam int RegisterBanks = 4;
  localparam int ConstantBanks = 3;
  localparam int MissRegisters = 128;
  localparam int RequestCredits = 128;
  localparam logic [63:0] CodeBase = 64'h1_0000_0000;

  // Cycles from issue until the operands have been collected and the instruction reaches its unit.
  localparam int DispatchDelay = 5;

  // ---- Lanes -----------------------------------------------------------------------------------

  typedef logic [WarpSize-1:0] mask_t;
  typedef logic [WarpSize-1:0][31:0] lanes_t;  // One register across a warp.
  typedef lanes_t [1:0] pair_t;
  typedef lanes_t [3:0] quad_t;

  // An instruction's sources travel in six slots: A, B and C, each a low and a high register.
  // A four-register C borrows B's slots for its upper half.
  localparam int Slots = 6;
  localparam int SlotA = 0, SlotB = 2, SlotC = 4;
  typedef lanes_t [Slots-1:0] operands_t;

  function automatic logic [2:0] slot_of_c(logic [1:0] word);
    return {!word[1], word};
  endfunction

  // The position of the lowest one.
  function automatic logic [4:0] lowest_bit(logic [31:0] bits);
    logic [31:0] one = bits & -bits;
    return {|(one & 32'hffff_0000), |(one & 32'hff00_ff00), |(one & 32'hf0f0_f0f0),
            |(one & 32'hcccc_cccc), |(one & 32'haaaa_aaaa)};
  endfunction

  // The first of `candidates` after `last`, going round in a circle.
  function automatic logic [4:0] next_in_circle(logic [31:0] candidates, logic [4:0] last);
    logic [31:0] later = candidates & (~32'd1 << last);
    return lowest_bit(later != '0 ? later : candidates);
  endfunction

  // ---- Instructions ----------------------------------------------------------------------------

  typedef logic [23:0] pc_t;
  typedef logic [7:0] register_t;
  typedef logic [11:0] register_base_t;  // Of a warp, among its scheduler's registers.
  typedef logic [4:0] warp_t;  // Among one scheduler's warps.
  typedef logic [5:0] slot_t;  // Among the SM's: warp * Schedulers + scheduler.

  // Predicates are P0 to P6, PT and the carry. In the scoreboard PT's flag marks a fence in flight.
  localparam int Predicates = 9;
  localparam register_t ZeroRegister = 8'd255;
  localparam logic [3:0] TruePredicate = 4'd7, Carry = 4'd8;

  function automatic logic [1:0] register_bank(register_t number);
    return {number[2], number[0]};
  endfunction

  typedef struct packed {
    logic       negated;
    logic [3:0] index;
  } predicate_t;

  typedef struct packed {
    register_t  number;     // The first register.
    logic [2:0] width;      // 0 if no register is written.
    logic [3:0] predicate;  // PT if none is.
    logic       fence;
  } destination_t;

  function automatic logic covers(destination_t d, register_t number);
    return 8'(number - d.number) < 8'(d.width);
  endfunction

  // What decides whether an instruction may issue.
  typedef struct packed {
    unit_e                 unit;
    logic [3:0]            throttle;
    logic                  global_store;
    logic                  far_load;     // From global or local memory.
    logic [Predicates-1:0] flags;        // Read or written.
    destination_t          destination;
    register_t [Slots-1:0] sources;      // RZ where a slot reads no register.
  } usage_t;

  typedef struct packed {
    logic [63:0]      word;
    opcode_e          opcode;
    mods_t            mods;
    predicate_t       guard, p, q;
    pairing_e         pairing;
    logic [2:0]       shared_period;
    space_e           space;
    action_e          action;
    logic             polls;          // The warp may be waiting for another.
    logic [4:0]       bytes;          // That each lane accesses.
    logic [Slots-1:0] slots_used;
    logic [Slots-1:0] slots_scalar;   // Those that take the immediate or constant.
    logic             uses_constant;
    logic             double_b;       // An immediate B is the upper word of a double.
    logic [1:0]       bank;
    logic [31:0]      immediate;
    usage_t           usage;
  } decoded_t;

  // What follows an instruction from issue to writeback.
  typedef struct packed {
    logic [1:0]     scheduler;
    warp_t          warp;
    logic           path;
    pc_t            pc;
    register_base_t register_base;
    destination_t   destination;
  } tag_t;

  typedef struct packed {
    tag_t        tag;
    opcode_e     opcode;
    mods_t       mods;
    unit_e       unit;
    logic        shared_alu;  // It goes to the ALU that two schedulers share.
    space_e      space;
    action_e     action;
    logic [4:0]  bytes;
    logic [1:0]  bank;
    logic [63:0] base;        // Of its shared memory, local memory or constant bank.
    logic [31:0] immediate;
    logic [15:0] side_length;  // Of a BRA: see arch/branch_sides.h.
    mask_t       p, q;
    mask_t       lanes;       // Active, and with a true guard.
  } operation_t;

  // A result on its way to the register file; its registers' values travel beside it.
  typedef struct packed {
    logic  valid;
    tag_t  tag;
    mask_t lanes;
    mask_t predicate;
  } result_t;

  // Tells the scoreboard that an instruction has written all of its lanes.
  typedef struct packed {
    logic valid;
    tag_t tag;
  } release_t;

  // The register file's write ports. A load of four registers takes both memory ports.
  localparam int PortAlu = 0, PortSharedAlu = 1, PortFp64 = 2, PortSfu = 3, PortShuffle = 4;
  localparam int PortMemoryLow = 5, PortMemoryHigh = 6;
  localparam int ExecutionPorts = 5, WritePorts = 7;

  // A load is released after the latency of shared memory, of L1 or of the read-only cache.
  localparam int DelayShared = 0, DelayL1 = 1, DelayReadOnly = 2;
  localparam int MemoryDelays = 3;

  typedef struct packed {
    logic [3:0] barrier;
    logic [5:0] warps;    // How many to expect; 0 is the block's live warps.
    logic       waits;
  } arrival_t;

  // What one scheduler's warps tell the barrier unit in a cycle.
  typedef struct packed {
    logic     arrives;
    warp_t    arriving;
    arrival_t arrival;
    logic     retires;
    warp_t    retiring;
  } warp_events_t;

  // ---- The seam to the chip: see sc_models/sm_interface.h --------------------------------------

  typedef logic [31:0][31:0] line_t;

  typedef enum logic [2:0] {
    PolicyGto,
    PolicyLrr,
    PolicyTwoLevel,
    PolicySwl,
    PolicyCcws,
    PolicyMrp,
    PolicyUser
  } policy_e;

  typedef struct packed {
    policy_e     policy;
    logic [5:0]  group_warps, warp_limit;
    logic [9:0]  ccws_base_score;
    logic [7:0]  ccws_throttle;
    logic        mrp_run_ahead, mrp_bypass;
    logic [9:0]  mrp_lines;
    logic [15:0] policy_parameter, patience;
  } policy_config_t;

  typedef struct packed {
    policy_config_t scheduling;
    logic       l1_bypass;
    logic [5:0] mrpb_entries;  // 0 without the request buffer.
    logic [5:0] sm;
    logic       dual_issue;
    logic [3:0] issue_interval;
    logic       l1_global, data_caches, strict_coalescing;
    logic [7:0] alu_latency, fp64_latency, sfu_latency, shuffle_latency;
    logic [7:0] shared_latency, l1_latency, readonly_latency, constant_refill;
    logic [7:0] first_replay, later_replay, unlock_cycles;
    logic [3:0] shared_row_shift;  // A row has 2 to this power bytes.
    logic [8:0] shared_cycle_bytes, l1_cycle_bytes;
  } config_t;

  typedef struct packed {
    logic       valid;
    logic [5:0] shared_kb;
    logic       wide_banks;
    logic       new_code;
  } grid_start_t;

  typedef struct packed {
    register_base_t                 register_base;
    logic [15:0]                    shared_base;
    logic [63:0]                    local_base;
    logic [ConstantBanks-1:0][63:0] constant_base;
    logic [2:0][31:0]               block_id;
  } warp_context_t;

  typedef struct packed {
    logic          valid;
    slot_t         slot;
    logic [3:0]    block;
    logic [5:0]    block_warps;
    pc_t           pc;
    mask_t         lanes;
    warp_context_t warp_context;
  } launch_t;

  typedef enum logic [2:0] {
    ContextNone,
    ContextFreeze,
    ContextThaw,
    ContextRelease,
    ContextFlush,
    ContextRead,
    ContextWrite
  } context_operation_e;

  typedef enum logic [2:0] {
    PartStatus,
    PartPredicates,
    PartPaths,
    PartLanePcs,
    PartSyncMasks,
    PartBarriers,
    PartRegister,
    PartShared
  } context_part_e;

  // A command of the context port. The word that it reads or writes travels beside it.
  typedef struct packed {
    context_operation_e operation;
    context_part_e      part;
    slot_t              warp;       // Inside a partition, among that scheduler's warps.
    register_base_t     index;
  } command_t;

  function automatic logic saves(command_t command, context_part_e part);
    return command.operation == ContextRead && command.part == part;
  endfunction

  function automatic logic restores(command_t command, context_part_e part);
    return command.operation == ContextWrite && command.part == part;
  endfunction

  typedef enum logic [2:0] {
    RequestRead,
    RequestWrite,
    RequestAtomic,
    RequestCompareSwap,
    RequestFence
  } request_e;

  typedef struct packed {
    logic         valid;
    request_e     kind;
    logic         wants_reply;
    logic [7:0]   tag;
    logic [3:0]   sectors;
    atomic_e      atomic;
    logic [4:0]   element_bytes;
    logic [63:0]  address;
    logic [63:0]  compare;
    logic [127:0] byte_mask;
  } request_t;

  // Tags below these name miss registers.
  localparam logic [7:0] InstructionTag = 8'd128, ConstantTag = 8'd132;

  typedef enum logic [1:0] {LookupNone, LookupHit, LookupMiss} lookup_e;

  typedef struct packed {
    logic [1:0]       count;
    stall_e           stall;
    lookup_e          constant;
    warp_t            warp;
    logic             path;
    pc_t              pc;
    mask_t [1:0]      lanes;
    logic [1:0][63:0] words;
  } issue_probe_t;

  typedef enum logic [3:0] {
    EventNone,
    EventFill,
    EventNoLanes,
    EventShared,
    EventSharedConflict,
    EventConstant,
    EventL1Hit,
    EventL1Miss,
    EventReadOnlyHit,
    EventReadOnlyMiss,
    EventUncachedLoad,
    EventStore,
    EventLocalStore,
    EventAtomic,
    EventFence,
    EventWriteBack
  } memory_event_e;

endpackage
