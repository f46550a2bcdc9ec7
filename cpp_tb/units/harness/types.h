// The structs and enums of rtl/sm_pkg.sv and rtl/memory/memory_pkg.sv that cross units' ports.
#pragma once

#include "arch/instruction.h"
#include "cpp_tb/units/harness/bench.h"

namespace smx::tb {

constexpr unsigned kWarps = 16;  // Of one scheduler.
constexpr unsigned kAllWarps = bit(kWarps) - 1;
constexpr unsigned kDispatchDelay = 5;
constexpr unsigned kSlots = 6, kSlotA = 0, kSlotB = 2, kSlotC = 4;

using Operands = std::array<Lanes, kSlots>;
using Pair = std::array<Lanes, 2>;

struct PredicateUse {
  Field negated{1, "negated"}, index{4, "index", kTruePredicate};
};

struct Destination {
  Field number{8, "number"}, width{3, "width"}, predicate{4, "predicate", kTruePredicate};
  Field fence{1, "fence"};
};

struct Usage {
  Field unit{3, "unit"}, throttle{4, "throttle"}, global_store{1, "global_store"};
  Field far_load{1, "far_load"}, flags{kPredicates, "flags"};
  Destination destination;
  Fields<kSlots> sources{8, "sources", kZeroRegister};
};

struct Decoded {
  Field word{64, "word"}, opcode{8, "opcode"}, mods{14, "mods"};
  PredicateUse guard, p, q;
  Field pairing{3, "pairing"}, shared_period{3, "shared_period"};
  Field space{3, "space"}, action{3, "action"}, polls{1, "polls"}, bytes{5, "bytes"};
  Field slots_used{kSlots, "slots_used"}, slots_scalar{kSlots, "slots_scalar"};
  Field uses_constant{1, "uses_constant"}, double_b{1, "double_b"};
  Field bank{2, "bank"}, immediate{32, "immediate"};
  Usage usage;
};

struct Tag {
  Field scheduler{2, "scheduler"}, warp{5, "warp"}, path{1, "path"}, pc{24, "pc"};
  Field register_base{12, "register_base"};
  Destination destination;
};

struct Operation {
  Tag tag;
  Field opcode{8, "opcode"}, mods{14, "mods"}, unit{3, "unit"}, shared_alu{1, "shared_alu"};
  Field space{3, "space"}, action{3, "action"}, bytes{5, "bytes"}, bank{2, "bank"};
  Field base{64, "base"}, immediate{32, "immediate"}, side_length{16, "side_length"};
  Field p{32, "p"}, q{32, "q"}, lanes{32, "lanes"};
};

struct Result {
  Field valid{1, "valid"};
  Tag tag;
  Field lanes{32, "lanes"}, predicate{32, "predicate"};
};

struct Release {
  Field valid{1, "valid"};
  Tag tag;
};

struct Arrival {
  Field barrier{4, "barrier"}, warps{6, "warps"}, waits{1, "waits"};
};

struct WarpContext {
  Field register_base{12, "register_base"}, shared_base{16, "shared_base"};
  Field local_base{64, "local_base"};
  Fields<3> constant_base{64, "constant_base"}, block_id{32, "block_id"};
};

// These two have the K40's settings.
struct PolicyConfig {
  Field policy{3, "policy"}, group_warps{6, "group_warps", 8}, warp_limit{6, "warp_limit", 4};
  Field ccws_base_score{10, "ccws_base_score", 100}, ccws_throttle{8, "ccws_throttle", 8};
  Field mrp_run_ahead{1, "mrp_run_ahead", 1}, mrp_bypass{1, "mrp_bypass", 1};
  Field mrp_lines{10, "mrp_lines", 128};
  Field policy_parameter{16, "policy_parameter"}, patience{16, "patience", 20000};
};

struct Config {
  PolicyConfig scheduling;
  Field l1_bypass{1, "l1_bypass", 1}, mrpb_entries{6, "mrpb_entries"};
  Field sm{6, "sm"}, dual_issue{1, "dual_issue", 1};
  Field issue_interval{4, "issue_interval", 1}, l1_global{1, "l1_global"};
  Field data_caches{1, "data_caches", 1}, strict_coalescing{1, "strict_coalescing"};
  Fields<4> arithmetic_latencies{8, "arithmetic_latencies"};
  Field shared_latency{8, "shared_latency", 26}, l1_latency{8, "l1_latency", 32};
  Field readonly_latency{8, "readonly_latency", 112}, constant_refill{8, "constant_refill", 64};
  Field first_replay{8, "first_replay", 34}, later_replay{8, "later_replay", 14};
  Field unlock_cycles{8, "unlock_cycles", 50}, shared_row_shift{4, "shared_row_shift", 8};
  Field shared_cycle_bytes{9, "shared_cycle_bytes", 208}, l1_cycle_bytes{9, "l1_cycle_bytes", 68};
};

enum class Context { None, Freeze, Thaw, Release, Flush, Read, Write };
enum class Part { Status, Predicates, Paths, LanePcs, SyncMasks, Barriers, Register, Shared };

struct Command {
  explicit Command(Context what = Context::None, Part which = Part::Status, unsigned slot = 0,
                   unsigned number = 0) {
    operation = what;
    part = which;
    warp = slot;
    index = number;
  }
  Field operation{3, "operation"}, part{3, "part"}, warp{6, "warp"}, index{12, "index"};
};

enum class RequestKind { Read, Write, Atomic, CompareSwap, Fence };

struct Request {
  Field valid{1, "valid"}, kind{3, "kind"}, wants_reply{1, "wants_reply"}, tag{8, "tag"};
  Field sectors{4, "sectors"}, atomic{4, "atomic"}, element_bytes{5, "element_bytes"};
  Field address{64, "address"}, compare{64, "compare"};
  Fields<2> byte_mask{64, "byte_mask"};
};

// clang-format off
enum class Event {
  None, Fill, NoLanes, Shared, SharedConflict, Constant, L1Hit, L1Miss, ReadOnlyHit, ReadOnlyMiss,
  UncachedLoad, Store, LocalStore, Atomic, Fence, WriteBack
};
// clang-format on

struct WarpId {
  Field scheduler{2, "scheduler"}, warp{5, "warp"};
};

struct PassOutcome {
  Field looked_up{1, "looked_up"}, found{1, "found"}, evicts{1, "evicts"}, victim{57, "victim"};
  WarpId owner;
  Field missed{1, "missed"}, filled{1, "filled"};
  WarpId id;
};

struct LineIndex {
  Field way{4, "way"}, set{5, "set_number"};
};

struct Load {
  Tag tag;
  Field subword{3, "subword"}, lanes{32, "lanes"};
  Fields<kWarpSize> offsets{8, "offsets"};
};

template <typename Packed>
Packed any() {
  Packed packed;
  for (Field& field : fields_of(packed)) field = any_bits();
  return packed;
}

template <typename Packed>
bool same(const Packed& a, const Packed& b) {
  const auto others = fields_of(b);
  return std::equal(others.begin(), others.end(), fields_of(a).begin());
}

// One word through a unit's context port.
inline Lanes save(Dut& dut, Part part, unsigned warp, unsigned index = 0) {
  dut["command_i"] = Command(Context::Read, part, warp, index);
  const auto word = dut["saved_o"].as<Lanes>();
  dut.tick();
  dut["command_i"] = Command();
  return word;
}

inline void restore(Dut& dut, Part part, unsigned warp, unsigned index, const Lanes& word) {
  dut["command_i"] = Command(Context::Write, part, warp, index);
  dut["restored_i"] = word;
  dut.tick();
  dut["command_i"] = Command();
}

}  // namespace smx::tb
