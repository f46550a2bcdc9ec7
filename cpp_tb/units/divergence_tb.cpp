// Divergence, against 32 threads that each have a PC and a state.
#include <utility>

#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb::divergence {

using enum Opcode;

struct Step {
  Opcode opcode;
  LaneMask guarded;
  unsigned target = 0;
  Lanes a{}, b{};
  bool only_arrives = false;
  unsigned side_length = 0;
  unsigned path = 0;
};

class Threads {
 public:
  explicit Threads(LaneMask lanes = 0) : active{lanes, 0} {
    for (const unsigned lane : SetBits(lanes)) threads_[lane].state = kRunnable;
  }
  LaneMask live() const { return ~in_state(kGone); }

  struct Outcome {
    bool arrives, splits, inherits;
  };

  Outcome execute(const Step& step) {
    const unsigned path = step.path, next = pc[path] + 1;
    if (active[path] == live()) yields_ = 0;
    const bool gives_way =
        step.opcode == Yield && step.guarded != 0 && step.guarded != live() && ++yields_ % 32 == 0;
    for (const unsigned lane : SetBits(active[path])) threads_[lane].pc = next;
    for (const unsigned lane : SetBits(step.guarded)) {
      Thread& thread = threads_[lane];
      if (step.opcode == Bra) thread.pc = step.target;
      if (step.opcode == Brx) thread.pc = step.a[lane];
      if (step.opcode == Exit || step.opcode == Trap) thread.state = kGone;
      if (step.opcode == Bar) thread.state = kAtBarrier;
      if (step.opcode == WarpSync) thread = {kAtWarpSync, thread.pc, step.b[lane], false, path};
      if (gives_way) thread.gave_way = true;
    }
    const bool arrives = live() != 0 && in_state(kAtBarrier) == live();
    for (const unsigned lane : SetBits(arrives ? live() : met())) threads_[lane].state = kRunnable;
    run_lowest_pc(path);
    const bool inherits = move_to(path);
    const bool splits = step.side_length != 0 && step.guarded != 0 && active[1 - path] == 0 &&
                        active[path] != 0 && pc[path] == next && !inherits;
    if (!splits) return {arrives, false, inherits};
    active[1 - path] = step.guarded;
    pc[1 - path] = step.target;
    stretches_[path] = {0, step.target};
    stretches_[1 - path] = {step.target, step.target + step.side_length};
    return {arrives, true, move_to(1 - path)};
  }

  // As a saved warp resumes.
  void resume_on_path_0() {
    if (active[0] == 0) {
      std::swap(active[0], active[1]);
      pc[0] = pc[1];
    }
    for (Thread& thread : threads_) thread.path = 0;
  }

  std::array<LaneMask, 2> active;  // Of each path.
  std::array<unsigned, 2> pc{10, 0};

 private:
  enum State { kGone, kRunnable, kAtBarrier, kAtWarpSync };
  struct Thread {
    State state = kGone;
    unsigned pc = 0;
    LaneMask partners = 0;
    bool gave_way = false;
    unsigned path = 0;
  };

  LaneMask in_state(State state) const {
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      lanes |= threads_[lane].state == state ? bit(lane) : 0;
    return lanes;
  }

  // Threads whose live partners are all at a WARPSYNC that names them in return.
  LaneMask met() const {
    LaneMask lanes = in_state(kAtWarpSync);
    for (const unsigned lane : SetBits(lanes)) {
      const LaneMask partners = threads_[lane].partners;
      for (const unsigned other : SetBits(partners & live())) {
        const bool named = has_bit(threads_[other].partners, lane) || !has_bit(partners, lane);
        if (threads_[other].state != kAtWarpSync || !named) lanes &= ~bit(lane);
      }
    }
    return lanes;
  }

  // Threads that gave way run only when all have, or when another path reaches them.
  void run_lowest_pc(unsigned path) {
    std::set<unsigned> pcs;
    const bool alone = active[1 - path] == 0;
    LaneMask runnable = in_state(kRunnable) & ~active[1 - path];
    for (const unsigned lane : SetBits(runnable)) {
      const auto [first, end] = stretches_[path];
      if (!alone && (threads_[lane].pc < first || threads_[lane].pc >= end))
        runnable &= ~bit(lane);
      else if (!threads_[lane].gave_way)
        pcs.insert(threads_[lane].pc);
    }
    if (pcs.empty() && alone) {
      for (Thread& thread : threads_) thread.gave_way = false;
      for (const unsigned lane : SetBits(runnable)) pcs.insert(threads_[lane].pc);
    }
    active[path] = 0;
    for (const unsigned lane : SetBits(pcs.empty() ? 0 : runnable)) {
      pc[path] = *pcs.begin();
      if (threads_[lane].pc != pc[path]) continue;
      active[path] |= bit(lane);
      threads_[lane].gave_way = false;
    }
  }

  // Returns whether a thread of the path last ran on the other.
  bool move_to(unsigned path) {
    bool moved = false;
    for (const unsigned lane : SetBits(active[path])) {
      moved |= std::exchange(threads_[lane].path, path) != path;
    }
    return moved;
  }

  std::array<std::pair<unsigned, unsigned>, 2> stretches_{};  // The PCs of each, while both run.
  std::array<Thread, kWarpSize> threads_{};
  unsigned yields_ = 0;
};

Threads launch(Dut& dut, unsigned warp, LaneMask lanes) {
  dut["launch_i"] = true;
  dut["launch_warp_i"] = warp;
  dut["launch_lanes_i"] = lanes;
  dut.tick();
  dut["launch_i"] = false;
  return Threads(lanes);
}

// Issues and resolves a control instruction, either alone or as the second of a pair.
void execute(Dut& dut, unsigned warp, Threads& threads, const Step& step) {
  dut["picked_i"] = warp;
  dut["picked_path_i"] = step.path;
  dut["active_o"].expect(threads.active[step.path]);
  dut["control_issued_i"] = true;
  dut.tick();
  dut["control_issued_i"] = false;
  dut["picked_i"] = below(kWarps);
  dut["resolving_o"].expect(bit(kWarps * step.path + warp));
  for (const char* outcome :
       {"exits_o", "sticks_o", "jumps_o", "arrives_o", "splits_o", "pauses_o", "inherits_o"})
    dut[outcome].expect(false);

  Operation operation;
  operation.tag.warp = warp;
  operation.tag.path = step.path;
  operation.tag.pc = threads.pc[step.path];
  operation.side_length = step.side_length;
  operation.unit = Unit::Control;
  operation.opcode = step.opcode;
  operation.mods = Modifiers().set(Modifier::Arrive, step.only_arrives).bits();
  operation.immediate = step.target - threads.pc[step.path];
  operation.lanes = step.guarded;
  const unsigned port = below(2);
  dut["dispatch_i"] = port == 0 ? 1 : 3;
  dut["operation_i"][port] = operation;
  dut["operation_i"][1 - port] = Operation();
  dut[port == 0 ? "first_operands_i" : "second_operands_i"] = Operands{step.a, {}, step.b};

  const auto [arrives, splits, inherits] = threads.execute(step);
  const unsigned path = splits ? 1 - step.path : step.path;
  const bool goes_on = threads.active[path] != 0, other_runs = threads.active[1 - path] != 0;
  dut["warp_o"].expect(warp);
  dut["arrives_o"].expect(arrives);
  dut["exits_o"].expect(threads.live() == 0);
  dut["sticks_o"].expect(threads.live() != 0 && !goes_on && !other_runs);
  dut["splits_o"].expect(splits);
  dut["pauses_o"].expect(!goes_on && other_runs);
  dut["inherits_o"].expect(inherits);
  dut["path_o"].expect(path);
  dut["jumps_o"].expect(goes_on);
  if (goes_on) dut["pc_o"].expect(threads.pc[path]);
  if (arrives && step.opcode == Bar) {
    Arrival arrival;
    arrival.barrier = step.b[lowest_bit(step.guarded)];
    arrival.warps = step.a[lowest_bit(step.guarded)] / kWarpSize;
    arrival.waits = !step.only_arrives;
    dut["arrival_o"].expect(arrival);
  }
  dut.tick();
  dut["dispatch_i"] = 0;
  dut["picked_i"] = warp;
  dut["resolving_o"].expect(0);
}

SMX_CASE(the_sides_of_an_if_run_in_order_and_meet_again) {
  Threads threads = launch(dut, 0, kAllLanes);
  execute(dut, 0, threads, {Bra, 0xffff0000, 20});
  dut["active_o"].expect(0x0000ffff);
  execute(dut, 0, threads, {Bra, 0x0000ffff, 21});
  dut["active_o"].expect(0xffff0000);
  execute(dut, 0, threads, {Join, 0xffff0000});
  dut["active_o"].expect(kAllLanes);
}

SMX_CASE(the_sides_of_a_marked_if_run_together_and_meet_again) {
  Threads threads = launch(dut, 0, kAllLanes);
  execute(dut, 0, threads, {.opcode = Bra, .guarded = 0xffff0000, .target = 20, .side_length = 1});
  dut["active_o"].expect(0x0000ffff);
  execute(dut, 0, threads, {Bra, 0x0000ffff, 21});
  dut["active_o"].expect(0);
  execute(dut, 0, threads, {.opcode = Join, .guarded = 0xffff0000, .path = 1});
  dut["active_o"].expect(kAllLanes);
}

SMX_CASE(a_polling_path_gives_way_at_its_32nd_yield) {
  Threads threads = launch(dut, 0, 3);
  execute(dut, 0, threads, {Bra, 2, 500});
  for (unsigned yields = 1; yields <= 32; ++yields) {
    execute(dut, 0, threads, {Yield, 1});
    dut["active_o"].expect(yields < 32 ? 1 : 2);
  }
}

SMX_CASE(yields_count_anew_once_the_paths_have_met) {
  Threads threads = launch(dut, 0, 3);
  for (unsigned round = 0; round < 2; ++round) {
    const unsigned meeting = threads.pc[0] + 100;
    execute(dut, 0, threads, {Bra, 2, meeting});
    for (unsigned yields = 0; yields < 20; ++yields) execute(dut, 0, threads, {Yield, 1});
    dut["active_o"].expect(1);
    execute(dut, 0, threads, {Bra, 1, meeting});
    dut["active_o"].expect(3);
  }
}

SMX_CASE(random_control_flow_in_warps_that_move) {
  std::array<Threads, kWarps> warps;
  while (dut.cycle() < 8000) {
    const unsigned warp = one_in(4) ? below(kWarps) : 0;
    Threads& threads = warps[warp];
    if (threads.active[0] == 0 && threads.active[1] == 0) threads = launch(dut, warp, any_mask());
    unsigned path = below(2);
    if (threads.active[path] == 0) path = 1 - path;
    const LaneMask active = threads.active[path];
    const unsigned pc = threads.pc[path];

    constexpr std::array kChoices{Bra, Bra, Brx, Join, WarpSync, Bar, Exit, Trap};
    const bool polling = dut.cycle() / 400 % 2 == 1 && !one_in(12);
    Step step{polling ? Yield : kChoices[below(kChoices.size())],
              one_in(2) ? active & any_mask() : active, pc + below(12) - std::min(pc, 4U)};
    step.path = path;
    if (step.opcode == Bra && step.target > pc + 1) step.side_length = below(12);
    step.only_arrives = step.opcode == Bar && one_in(2);
    const LaneMask partners = one_of({step.guarded, kAllLanes, any_mask()});
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      step.a[lane] = step.opcode == Bar ? kWarpSize * below(33) : pc + below(4);
      step.b[lane] = step.opcode == Bar ? below(kBarriers) : partners;
    }
    execute(dut, warp, threads, step);

    const bool has_one_path = threads.active[0] == 0 || threads.active[1] == 0;
    if (const unsigned to = below(kWarps); to != warp && has_one_path && one_in(20)) {
      launch(dut, to, kAllLanes);
      for (const Part part : {Part::Paths, Part::LanePcs, Part::SyncMasks}) {
        restore(dut, part, to, 0, save(dut, part, warp));
      }
      warps[to] = threads;
      warps[to].resume_on_path_0();
    }
  }
}

}  // namespace smx::tb::divergence
