#include "arch/warp_paths.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "arch/kernel.h"
#include "arch/vectorized.h"

namespace smx {
namespace {

bool is_uniform(const Lanes& values) {
  uint32_t differences = 0;
  for (const uint32_t value : values) differences |= value ^ values[0];
  return differences == 0;
}

Lanes only(LaneMask lanes, const Lanes& values) {
  Lanes kept{};
  for (const unsigned lane : SetBits(lanes)) kept[lane] = values[lane];
  return kept;
}

SMX_VECTORIZED void assign(Lanes& values, LaneMask lanes, uint32_t value) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    values[lane] ^= (values[lane] ^ value) & ones_for(lanes, lane);
}

LaneMask between(const Lanes& pcs, uint32_t begin, uint32_t end) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lanes |= static_cast<LaneMask>(pcs[lane] - begin < end - begin) << lane;
  return lanes;
}

// The lowest PC of these lanes, and all the lanes that have it.
SMX_VECTORIZED std::pair<uint32_t, LaneMask> lowest_of(const Lanes& pcs, LaneMask lanes) {
  uint32_t lowest = std::numeric_limits<uint32_t>::max();
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lowest = std::min(lowest, pcs[lane] | ~ones_for(lanes, lane));
  return {lowest, between(pcs, lowest, lowest + 1)};
}

}  // namespace

void WarpPaths::start(LaneMask lanes) {
  live_ = active_ = lanes;
  at_barrier_ = at_warp_sync_ = yielded_ = on_path_1_ = 0;
  yields_ = 0;
  arrival_ = {};
}

Lanes WarpPaths::saved_paths() const {
  const uint32_t rest =
      yields_ << 11U | arrival_.barrier << 7U | arrival_.warps << 1U | (arrival_.waits ? 1U : 0U);
  return {yielded_, at_warp_sync_, at_barrier_, active_, live_, rest};
}

Lanes WarpPaths::saved_lane_pcs() const { return only(live_ & ~active_, lane_pc_); }
Lanes WarpPaths::saved_sync_masks() const { return only(at_warp_sync_, sync_mask_); }

void WarpPaths::restore_paths(const Lanes& words) {
  yielded_ = words[0];
  at_warp_sync_ = words[1];
  at_barrier_ = words[2];
  active_ = words[3];
  live_ = words[4];
  arrival_ = {.barrier = static_cast<uint8_t>((words[5] >> 7) % kBarriers),
              .warps = static_cast<uint8_t>((words[5] >> 1) % 64),
              .waits = has_bit(words[5], 0)};
  yields_ = words[5] >> 11;
}

WarpPaths::Outcome WarpPaths::execute(const Instruction& instruction, uint32_t pc, LaneMask guarded,
                                      const Lanes& a, const Lanes& b, unsigned path) {
  const Opcode opcode = instruction.opcode;
  const uint32_t next = (pc + 1) & kPcMask;
  const uint32_t target = (pc + instruction.immediate) & kPcMask;
  if (opcode == Opcode::Bar && guarded != 0) {
    const unsigned first = lowest_bit(guarded);
    arrival_ = {.barrier = static_cast<uint8_t>(b[first] % kBarriers),
                .warps = static_cast<uint8_t>(a[first] / kWarpSize % 64),
                .waits = !instruction.modifiers.has(Modifier::Arrive)};
  }

  const LaneMask running = active(path);
  if (running == live_) {  // A converged warp that stays so needs no lane's PC.
    yields_ = 0;
    if (guarded == 0) return {next, false};
    const bool may_split = opcode == Opcode::Brx || (opcode == Opcode::WarpSync && !is_uniform(b));
    if (guarded == live_ && !may_split) {
      if (opcode == Opcode::Exit || opcode == Opcode::Trap) live_ = active_ = 0;
      return {opcode == Opcode::Bra ? target : next, opcode == Opcode::Bar};
    }
  }

  assign(lane_pc_, running, next);
  active_ &= ~running;
  switch (opcode) {
    case Opcode::Bra:
      assign(lane_pc_, guarded, target);
      break;
    case Opcode::Brx:
      for (const unsigned lane : SetBits(guarded)) lane_pc_[lane] = a[lane] & kPcMask;
      break;
    case Opcode::Yield:
      if (guarded == 0) break;
      yields_ = (yields_ + 1) % kYieldPatience;
      if (yields_ == 0) yielded_ |= guarded;
      break;
    case Opcode::WarpSync:
      for (const unsigned lane : SetBits(guarded)) sync_mask_[lane] = b[lane];
      at_warp_sync_ |= guarded;
      break;
    case Opcode::Bar:
      at_barrier_ |= guarded;
      break;
    case Opcode::Exit:
    case Opcode::Trap:
      live_ &= ~guarded;
      break;
    default:
      break;
  }
  release_warp_syncs();
  const bool arrives = live_ != 0 && at_barrier_ == live_;
  if (arrives) at_barrier_ = 0;
  const bool alone = active_ == 0;
  Outcome outcome = run_lowest_path(path);
  outcome.arrives = arrives;

  // A path that takes in lanes from the other does not also split, so that only one inherits.
  if (instruction.side_length != 0 && alone && guarded != 0 && outcome.pc == next &&
      !outcome.inherits) {
    side_ = {path ^ 1, target, target + instruction.side_length};
    run(side_.path, guarded);
    return {.pc = target, .arrives = false, .splits = true, .inherits = true};
  }
  return outcome;
}

void WarpPaths::release_warp_syncs() {
  const LaneMask waiting = at_warp_sync_;
  for (const unsigned lane : SetBits(waiting)) {
    const LaneMask awaited = sync_mask_[lane] & live_;
    if ((awaited & ~waiting) != 0) continue;
    // Those at a WARPSYNC that leaves this lane out are at another one.
    LaneMask elsewhere = 0;
    for (unsigned other = 0; other < kWarpSize; ++other) {
      elsewhere |= (~sync_mask_[other] >> lane & 1) << other;
    }
    if (has_bit(elsewhere, lane) || (awaited & elsewhere) == 0) at_warp_sync_ &= ~bit(lane);
  }
}

WarpPaths::Outcome WarpPaths::run_lowest_path(unsigned path) {
  const bool other_runs = active_ != 0;
  LaneMask runnable = live_ & ~at_barrier_ & ~at_warp_sync_;
  if (other_runs) {
    runnable &= ~active_ & (path == side_.path ? between(lane_pc_, side_.begin, side_.end)
                                               : between(lane_pc_, 0, side_.begin));
  } else if ((runnable & ~yielded_) == 0) {
    yielded_ = 0;
  }
  if ((runnable & ~yielded_) == 0) return {.pc = 0, .arrives = false, .pauses = other_runs};

  const auto [lowest, there] = lowest_of(lane_pc_, runnable & ~yielded_);
  return {.pc = lowest, .arrives = false, .inherits = run(path, runnable & there)};
}

bool WarpPaths::run(unsigned path, LaneMask lanes) {
  const LaneMask moving = lanes & ~last_on(path);
  on_path_1_ ^= moving;
  active_ |= lanes;
  yielded_ &= ~lanes;
  return moving != 0;
}

}  // namespace smx
