#include "sc_models/sm/partition.h"

#include <algorithm>
#include <utility>

#include "arch/occupancy.h"

namespace smx::sm {
namespace {

void assign_kinds(Kinds& __restrict masks, unsigned warp, const Kinds& __restrict kinds) {
  for (unsigned kind = 0; kind < masks.size(); ++kind)
    masks[kind] ^= (masks[kind] ^ kinds[kind]) & bit(warp);
}

}  // namespace

Partition::Partition(const sc_module_name& name, const Settings& settings, unsigned sm,
                     unsigned index, const Shared& shared)
    : sc_module(name),
      sm_(sm),
      index_(index),
      schedulers_(settings.schedulers),
      issue_interval_(settings.issue_interval),
      dual_issue_(settings.dual_issue),
      shared_alu_(settings.shared_alu),
      timing_{
          {{kWarpSize / settings.alu_lanes, settings.alu_latency, WritePort::Alu, Port::Alu},
           {kWarpSize / settings.fp64_lanes, settings.fp64_latency, WritePort::Fp64, Port::Fp64},
           {kWarpSize / settings.sfu_lanes, settings.sfu_latency, WritePort::Sfu, Port::Sfu},
           {kWarpSize / settings.sfu_lanes, settings.shuffle_latency, WritePort::Shuffle,
            Port::Shuffle}}},
      shared_(shared),
      scheduler_("scheduler", settings),
      path_turns_("path_turns"),
      operand_collector_("operand_collector"),
      instruction_buffer_("instruction_buffer", shared.instruction_cache),
      scoreboard_("scoreboard"),
      replay_timers_("replay_timers"),
      divergence_("divergence"),
      register_file_("register_file",
                     physical_registers(settings) / kWarpSize / settings.schedulers) {}

void Partition::reset() {
  state_ = {};
  rest_ = {};
  warps_ = {};
  scheduler_.reset();
  path_turns_.reset();
  operand_collector_.reset();
  instruction_buffer_.reset();
  scoreboard_.reset();
  replay_timers_.reset();
  divergence_.reset();
  register_file_.reset();
}

void Partition::launch(const WarpLaunch& launch) {
  const unsigned warp = launch.warp / schedulers_;
  state_.resident |= bit(warp);
  Warp& context = warps_[warp];
  context.shared_base = launch.shared_base;
  context.local_base = launch.local_base;
  context.constant_base = launch.constant_base;
  context.block_id = launch.block_id;
  scheduler_.launch(warp);
  replay_timers_.launch(warp);
  register_file_.launch(warp, launch);
  divergence_.launch(warp, launch.lanes);
  scoreboard_.launch(warp);
  path_turns_.run_only(warp, 0);
  for (const unsigned number : {0, 1}) instruction_buffer_.restart({warp, number}, launch.pc);
  look_at_next(warp);
  wake();
}

void Partition::look_at_next(unsigned warp) {
  const Path path = current(warp);
  const bool fetched = instruction_buffer_.count(path) != 0;
  assign_bit(state_.fetched, warp, fetched);
  if (!fetched) return;
  const Decoded& next = instruction_buffer_.peek(path, 0);
  warps_[warp].next = &next;
  assign_kinds(state_.kinds, warp, next.kinds);
  look_at_results(warp);
}

void Partition::look_at_results(unsigned warp) {
  const auto [arithmetic, memory] = scoreboard_.waits(current(warp), *warps_[warp].next);
  assign_bit(state_.arithmetic_wait, warp, arithmetic);
  assign_bit(state_.memory_wait, warp, memory);
}

// While the partition rests, `probe` stays as it is.
void Partition::fetch_and_issue(uint64_t cycle, bool memory_queue_open, IssueProbe& probe) {
  if (cycle < rest_.until && !(memory_queue_open && rest_.ends_with_open_queue) &&
      shared_.barriers.waiting(index_) == rest_.at_barrier) {
    return;
  }
  if (rest_.replaying != 0)
    replay_timers_.pay(std::exchange(rest_.replaying, 0), cycle - rest_.since);
  wake();

  probe.count = 0;
  probe.fetch = probe.constant = Lookup::None;
  const WarpMask alive = state_.resident & ~state_.exited & ~state_.stuck;
  const bool awaits_cache = (instruction_buffer_.parked() | state_.constant_parked) != 0;
  const auto fetching = instruction_buffer_.choose(alive, path_turns_, scheduler_.last());
  const bool any_dual = path_turns_.dual() != 0;
  const WarpMask able = any_dual ? able_warps(false) : 0;
  issue(cycle, memory_queue_open, probe);
  if (any_dual) [[unlikely]] {
    const WarpMask issued = probe.count != 0 ? bit(scheduler_.last()) : 0;
    pass_turns(able_warps(true) & (issued | ~able));
  }
  if (awaits_cache || any_dual || fetching) wake();
  if (!fetching) return;
  probe.fetch = instruction_buffer_.fetch(*fetching);
  if (!has_bit(state_.fetched, fetching->warp)) look_at_next(fetching->warp);
}

// Of the warps with two paths: those where this one has an instruction that waits for nothing.
WarpMask Partition::able_warps(bool on_other_path) const {
  WarpMask able = 0;
  for (const unsigned warp : SetBits(path_turns_.dual())) {
    const Path path = on_other_path ? current(warp).other() : current(warp);
    assign_bit(able, warp,
               !has_bit(divergence_.resolving()[path.number], warp) &&
                   instruction_buffer_.count(path) != 0 &&
                   scoreboard_.allows(path, instruction_buffer_.peek(path, 0)));
  }
  return able;
}

void Partition::pass_turns(WarpMask warps) {
  path_turns_.pass(warps);
  for (const unsigned warp : SetBits(warps)) look_at_next(warp);
}

// The warps whose next instruction finds its port busy.
WarpMask Partition::without_port(uint64_t cycle, bool memory_queue_open) const {
  // A global store waits for its warp's earlier accesses, and so for their replays.
  WarpMask warps =
      memory_queue_open ? state_.kinds[kGlobalStores] & state_.queued : wanting(Port::Memory);
  if (cycle >= state_.all_free_at) return warps;
  for (unsigned port = 0; port < static_cast<unsigned>(Port::Memory); ++port) {
    warps |= cycle < state_.free_at[port] ? state_.kinds[port] : 0;
  }
  return warps;
}

// Every warp with its operands waits for the load/store queue.
void Partition::rest(uint64_t cycle, WarpMask with_operands, WarpMask replaying) {
  rest_ = {
      .until = cycle + replay_timers_.least_owed(replaying),
      .at_barrier = shared_.barriers.waiting(index_),
      .ends_with_open_queue = (with_operands & ~(state_.kinds[kGlobalStores] & state_.queued)) != 0,
      .replaying = replaying & replay_timers_.owing(),
      .since = cycle + 1};
}

void Partition::issue(uint64_t cycle, bool memory_queue_open, IssueProbe& probe) {
  const WarpMask eligible = state_.resident & ~state_.exited & ~state_.stuck & ~state_.stopped &
                            ~shared_.barriers.waiting(index_);
  const WarpMask running = eligible & ~resolving();
  const WarpMask unblocked = running & state_.fetched & ~state_.constant_parked &
                             ~state_.arithmetic_wait & ~state_.memory_wait;
  const WarpMask replaying = replay_timers_.pay(unblocked);
  const WarpMask with_operands = unblocked & ~replaying;
  const bool too_soon = cycle < state_.next_issue_at;
  const WarpMask ready = too_soon ? 0 : with_operands & ~without_port(cycle, memory_queue_open);

  const bool collecting = operand_collector_.busy(cycle);
  if (collecting) {
    show_stall({Stall::RegisterBank, bit(scheduler_.last())}, probe);
  } else if (ready == 0) {
    show_stall(too_soon && with_operands != 0 ? Blame{Stall::UnitBusy, with_operands}
                                              : stall_reason(running, with_operands, replaying),
               probe);
    if (probe.stall != Stall::UnitBusy) rest(cycle, with_operands, replaying);
  }
  if (!shared_.constant_cache.busy()) state_.constant_parked = 0;
  if (collecting || ready == 0) return;
  const WarpMask waiting = running & state_.fetched & state_.memory_wait;
  const unsigned warp =
      scheduler_.pick(cycle, {ready, eligible, waiting, ready & state_.kinds[kFarLoads]});
  if (warp != Scheduler::kNobody) {
    issue_from(cycle, warp, memory_queue_open, probe);
  } else {
    show_stall({Stall::Policy, ready}, probe);
  }
}

Partition::Blame Partition::stall_reason(WarpMask running, WarpMask with_operands,
                                         WarpMask replaying) const {
  if (state_.resident == 0) return {Stall::Idle, bit(0)};
  const WarpMask for_units = with_operands & ~wanting(Port::Memory);
  if (for_units != 0) return {Stall::UnitBusy, for_units};
  if (replaying != 0) return {Stall::Replay, replaying};
  if (with_operands != 0) return {Stall::MemoryQueue, with_operands};
  const WarpMask waiting = running & state_.fetched;
  const WarpMask dependent = waiting & state_.arithmetic_wait & ~state_.memory_wait;
  if (dependent != 0) return {Stall::Dependency, dependent};
  if (resolving() != 0) return {Stall::Branch, resolving()};
  if (waiting != running) return {Stall::Fetch, running & ~waiting};
  if (state_.constant_parked != 0) return {Stall::Constant, state_.constant_parked};
  if (waiting != 0) return {Stall::Memory, waiting};
  const WarpMask not_exited = state_.resident & ~state_.exited;
  return not_exited != 0 ? Blame{Stall::Barrier, not_exited} : Blame{Stall::Drain, state_.exited};
}

void Partition::show_stall(Blame blame, IssueProbe& probe) const {
  const Path path = current(lowest_bit(blame.warps));
  probe.stall = blame.reason;
  probe.warp = slot_of(path.warp);
  probe.path = path.number;
  probe.pc = instruction_buffer_.pc(path);
}

void Partition::issue_from(uint64_t cycle, unsigned warp, bool memory_queue_open,
                           IssueProbe& probe) {
  const Path path = current(warp);
  const Decoded& first = *warps_[warp].next;
  const Decoded* second = nullptr;
  Pair pairing = Pair::No;
  if (dual_issue_ && instruction_buffer_.count(path) > 1) {
    const Decoded& next = instruction_buffer_.peek(path, 1);
    pairing = pair(first, next, {shared_alu_, index_ % 2, cycle});
    const bool has_port =
        next.port == Port::Memory ? memory_queue_open : cycle >= free_at(next.port);
    if (pairing != Pair::No && has_port && scoreboard_.allows(path, next)) {
      second = &next;
    }
  }

  const uint64_t* constants = nullptr;
  const Decoded* reader = first.constant_bytes != 0 ? &first : second;
  if (reader != nullptr && reader->constant_bytes != 0) {
    const Instruction& instruction = reader->instruction;
    constants = shared_.constant_cache.find(warps_[warp].constant_base.at(instruction.bank) +
                                            (instruction.immediate & ~15));
    probe.constant = constants != nullptr ? Lookup::Hit : Lookup::Miss;
    if (constants == nullptr && reader == &first) {
      state_.constant_parked |= bit(warp);
      show_stall({Stall::Constant, bit(warp)}, probe);
      return;
    }
    if (constants == nullptr) second = nullptr;
  }

  Issued issued{&first,
                &register_file_.of(warp),
                instruction_buffer_.pc(path),
                static_cast<uint8_t>(index_),
                static_cast<uint8_t>(warp),
                slot_of(warp),
                static_cast<uint8_t>(path.number)};
  probe.count = second != nullptr ? 2 : 1;
  probe.warp = issued.slot;
  probe.path = path.number;
  probe.pc = issued.pc;
  probe.words[0] = first.word;
  probe.lanes[0] =
      dispatch(cycle, issued, constants, second != nullptr && pairing == Pair::FirstShared);
  if (second != nullptr) {
    issued.decoded = second;
    issued.pc = (issued.pc + 1) & kPcMask;
    probe.words[1] = second->word;
    probe.lanes[1] = dispatch(cycle, issued, constants, pairing == Pair::SecondShared);
  }
  state_.next_issue_at = cycle + issue_interval_;
  operand_collector_.collect(cycle, path, first, second);
  scheduler_.issued(warp, probe.pc, probe.count,
                    first.polls || (second != nullptr && second->polls));
  instruction_buffer_.pop(path, probe.count);
  look_at_next(warp);
}

LaneMask Partition::dispatch(uint64_t cycle, const Issued& issued, const uint64_t* constants,
                             bool shared_alu) {
  const Decoded& decoded = *issued.decoded;
  const LaneMask lanes = divergence_.paths(issued.warp).active(issued.path_number) &
                         issued.state->read(decoded.instruction.guard);
  scoreboard_.reserve(issued.path(), decoded);
  if (decoded.unit == Unit::Memory) {
    dispatch_memory(cycle, issued, lanes);
    return lanes;
  }
  const uint64_t value = scalar(cycle, issued, constants);
  if (decoded.unit == Unit::Control) {
    dispatch_control(cycle, issued, lanes, static_cast<uint32_t>(value));
    return lanes;
  }

  if (lanes != 0) decoded.execute(decoded.instruction, *issued.state, lanes, value);
  const auto unit = static_cast<unsigned>(decoded.unit);
  const UnitTiming& timing = timing_[unit];
  free_at(timing.port) = cycle + timing.passes;
  uint64_t& throttled = free_at(Port::Throttled);
  throttled = std::max({throttled, free_at(Port::Alu), cycle + decoded.throttle});
  state_.all_free_at = std::max({state_.all_free_at, cycle + timing.passes, throttled});
  const uint64_t written = cycle + timing.latency - 1;
  shared_.writeback.release_at(written, issued);
  shared_.writeback.show_at(written, shared_alu ? WritePort::SharedAlu : timing.write_port, issued,
                            lanes);
  return lanes;
}

uint64_t Partition::scalar(uint64_t cycle, const Issued& issued, const uint64_t* constants) const {
  const Decoded& decoded = *issued.decoded;
  const Instruction& instruction = decoded.instruction;
  if (decoded.constant_bytes != 0) {
    const uint64_t pair = constants[instruction.immediate / 8 % 2];
    return decoded.constant_bytes == 8
               ? pair
               : static_cast<uint32_t>(pair >> (instruction.immediate % 8 * 8));
  }
  if (instruction.opcode == Opcode::S2r) return special_register(cycle, issued);
  if (instruction.opcode == Opcode::Lepc) return (issued.pc + instruction.immediate) & kPcMask;
  return decoded.immediate;
}

uint32_t Partition::special_register(uint64_t cycle, const Issued& issued) const {
  const auto& block_id = warps_[issued.warp].block_id;
  switch (static_cast<SpecialRegister>(issued.decoded->instruction.immediate)) {
    case SpecialRegister::BlockX:
      return block_id[0];
    case SpecialRegister::BlockY:
      return block_id[1];
    case SpecialRegister::BlockZ:
      return block_id[2];
    case SpecialRegister::Warp:
      return issued.slot;
    case SpecialRegister::Sm:
      return sm_;
    case SpecialRegister::ClockLow:
      return static_cast<uint32_t>(cycle);
    case SpecialRegister::ClockHigh:
      return cycle >> 32;
    default:
      return 0;  // The lanes work out their own numbers.
  }
}

void Partition::dispatch_memory(uint64_t cycle, const Issued& issued, LaneMask lanes) {
  const Decoded& decoded = *issued.decoded;
  Warp& context = warps_[issued.warp];
  ++context.memory_instructions;
  state_.queued |= bit(issued.warp);
  MemoryInstruction& entry = shared_.load_store_unit.queue().push();
  entry.issued = issued;
  entry.arrives_at = cycle + kDispatchDelay + 1;
  entry.lanes = lanes;
  switch (decoded.space) {
    case Space::Shared:
      entry.base = context.shared_base;
      break;
    case Space::Local:
      entry.base = context.local_base;
      break;
    case Space::Constant:
      entry.base = context.constant_base.at(decoded.instruction.bank);
      break;
    default:
      entry.base = 0;
  }
  if (lanes == 0) return;
  const auto source = [&](unsigned slot) -> const Lanes& {
    return register_file_.read(issued.warp, decoded.sources[slot]);
  };
  entry.address_low = source(0);
  if (decoded.space == Space::Global) entry.address_high = source(1);
  if (decoded.action == Action::Load || decoded.action == Action::LoadLock) return;
  const unsigned words =
      (decoded.element.bytes + 3) / 4 * (decoded.action == Action::CompareSwap ? 2 : 1);
  for (unsigned i = 0; i < words; ++i) entry.data[i] = source(kSlotsOfC[i]);
}

void Partition::dispatch_control(uint64_t cycle, const Issued& issued, LaneMask lanes, uint32_t b) {
  const Instruction& instruction = issued.decoded->instruction;
  const Lanes& a = register_file_.read(issued.warp, instruction.a);
  if (instruction.form == Form::Register) {
    divergence_.issue(cycle, issued.path(), instruction, issued.pc, lanes, a,
                      register_file_.read(issued.warp, instruction.b));
    return;
  }
  Lanes uniform;
  uniform.fill(b);
  divergence_.issue(cycle, issued.path(), instruction, issued.pc, lanes, a, uniform);
}

bool Partition::resolve_and_retire(uint64_t cycle) {
  const WarpMask done = state_.done;
  if (const auto* resolution = divergence_.resolve(cycle)) resolve(*resolution);
  if (done == 0) return false;
  const unsigned warp = lowest_bit(done);
  for (WarpMask* warps : {&state_.resident, &state_.exited, &state_.done}) *warps &= ~bit(warp);
  shared_.barriers.retire(slot_of(warp));
  wake();
  return true;
}

void Partition::note_if_done(unsigned warp) {
  if (has_bit(state_.exited, warp) && drained(warp)) state_.done |= bit(warp);
}

void Partition::resolve(const Divergence::Resolution& resolution) {
  const auto& [resolved, outcome] = resolution;
  const unsigned warp = resolved.warp;
  const WarpPaths& paths = divergence_.paths(warp);
  const Path path = outcome.splits ? resolved.other() : resolved;
  if (outcome.pauses) {
    path_turns_.run_only(warp, path.other().number);
    look_at_next(warp);
  } else if (paths.live() == 0) {
    state_.exited |= bit(warp);
    note_if_done(warp);
  } else if (paths.active() == 0) {
    state_.stuck |= bit(warp);
  } else {
    const bool jumps = outcome.pc != instruction_buffer_.pc(path);
    if (outcome.splits) path_turns_.split(warp);
    if (outcome.inherits) scoreboard_.inherit(path);
    if (jumps) instruction_buffer_.restart(path, outcome.pc);
    if (jumps || outcome.inherits) look_at_next(warp);
  }
  if (outcome.arrives) shared_.barriers.arrive(slot_of(warp), paths.arrival());
  wake();
}

void Partition::memory_pass(const LoadStoreUnit::Progress& pass) {
  const unsigned warp = pass.issued->warp;
  if (pass.left_queue && --warps_[warp].memory_instructions == 0) {
    state_.queued &= ~bit(warp);
    note_if_done(warp);
    if (has_bit(state_.kinds[kGlobalStores], warp)) wake();
  }
  if (pass.replay_cycles == 0) return;
  replay_timers_.charge(warp, pass.replay_cycles);
  if (!has_bit(state_.memory_wait, warp)) wake();
}

void Partition::release(const Issued& done) {
  scoreboard_.release(done.path(), *done.decoded);
  note_if_done(done.warp);
  if (!has_bit(state_.fetched & (state_.arithmetic_wait | state_.memory_wait), done.warp)) return;
  look_at_results(done.warp);
  if (!has_bit(state_.memory_wait, done.warp)) wake();
}

}  // namespace smx::sm
