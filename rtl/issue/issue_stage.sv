// The issue stage: which warps are ready, how many instructions of the picked one issue, and if
// none does, why. The policy is in scheduler.sv and the dual-dispatch rules are in pairing.sv.
module issue_stage
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Warps     = 16,
    parameter int AluLanes  = 32,
    parameter int Fp64Lanes = 16,
    parameter int SfuLanes  = 8
) (
    input logic       clk_i,
    input logic       rst_ni,
    input logic [3:0] interval_i,  // Least cycles from one issue to the next.

    // The state of each warp.
    input logic [Warps-1:0] resident_i,
    input logic [Warps-1:0] exited_i,
    input logic [Warps-1:0] resolving_i,
    input logic [Warps-1:0] running_i,
    input logic [Warps-1:0] fetched_i,
    input usage_t           next_i       [Warps],
    input logic [Warps-1:0] blocked_i,
    input logic [Warps-1:0] memory_wait_i,
    input logic [Warps-1:0] queued_i,  // It has an instruction in the load/store queue.
    input logic [Warps-1:0] owing_i,

    output logic [Warps-1:0] replaying_o,
    input  logic             collector_busy_i,
    input  logic             memory_queue_open_i,
    output logic [Warps-1:0] ready_o,
    output logic [Warps-1:0] loading_o,  // It is ready, with a load from global or local memory.

    // The picked warp. The policy may pick none.
    input logic     picks_i,
    input warp_t    picked_i,
    input decoded_t first_i,
    input decoded_t second_i,
    input logic     may_pair_i,  // The pairing rules and the scoreboard both allow the second.

    // The constant cache, for the first of the two that has a constant operand.
    output logic constant_read_o,
    input  logic constant_hit_i,
    input  logic constant_busy_i,

    output logic [1:0] issue_o,
    output stall_e     stall_o,

    // For the probe: the warp that issues, or else the first with the reason for the stall.
    input  warp_t last_issued_i,
    output warp_t shown_o
);
  localparam int TimedUnits = 4;  // The ALU, FP64, SFU and shuffle units, in unit_e's order.
  localparam int Passes[TimedUnits] = '{
      WarpSize / AluLanes, WarpSize / Fp64Lanes, WarpSize / SfuLanes, WarpSize / SfuLanes
  };

  logic [TimedUnits-1:0][3:0] busy_cycles_q;
  logic [3:0] throttle_cycles_q, interval_cycles_q;
  logic [Warps-1:0] constant_parked_q, unblocked, with_operands, for_memory;
  logic [7:0] unit_free;  // Indexed by unit_e.
  logic wants_second;

  always_comb begin
    unit_free = '1;
    for (int unit = 0; unit < TimedUnits; unit++) unit_free[unit] = busy_cycles_q[unit] == 0;
    unit_free[UnitMemory] = memory_queue_open_i;
  end

  function automatic logic has_unit(unit_e unit, logic [3:0] throttle);
    return unit_free[unit] && (throttle == 0 || throttle_cycles_q == 0);
  endfunction

  assign unblocked = running_i & fetched_i & ~blocked_i & ~constant_parked_q;
  assign replaying_o = unblocked & owing_i;
  assign with_operands = unblocked & ~owing_i;

  always_comb begin
    ready_o = '0;
    for_memory = '0;
    loading_o = '0;
    if (with_operands != '0 && !collector_busy_i && interval_cycles_q == 0) begin
      for (int warp = 0; warp < Warps; warp++) begin
        if (with_operands[warp]) begin
          ready_o[warp] = has_unit(next_i[warp].unit, next_i[warp].throttle);
          // A global store waits for its warp's earlier accesses, and so for their replays.
          if (next_i[warp].global_store && queued_i[warp]) ready_o[warp] = 1'b0;
          for_memory[warp] = next_i[warp].unit == UnitMemory;
          loading_o[warp] = ready_o[warp] && next_i[warp].far_load;
        end
      end
    end
  end

  assign wants_second = may_pair_i && has_unit(second_i.usage.unit, second_i.usage.throttle);
  assign constant_read_o = picks_i &&
      (first_i.uses_constant || (wants_second && second_i.uses_constant));

  always_comb begin
    issue_o[0] = picks_i && (!first_i.uses_constant || constant_hit_i);
    issue_o[1] = issue_o[0] && wants_second && (!second_i.uses_constant || constant_hit_i);
  end

  typedef struct packed {
    stall_e           reason;
    logic [Warps-1:0] warps;
  } blame_t;

  blame_t blame;
  assign stall_o = blame.reason;
  assign shown_o = lowest_bit(32'(blame.warps));

  always_comb begin
    automatic logic [Warps-1:0] for_units = with_operands & ~for_memory;
    automatic logic [Warps-1:0] dependent = blocked_i & ~memory_wait_i;
    automatic logic [Warps-1:0] unfetched = running_i & ~fetched_i;
    if (resident_i == '0) blame = '{StallIdle, '0};
    else if (collector_busy_i) blame = '{StallRegisterBank, Warps'(1) << last_issued_i};
    // Only its constant can still stop a picked warp.
    else if (picks_i) blame = '{StallConstant, Warps'(1) << picked_i};
    else if (ready_o != '0) blame = '{StallPolicy, ready_o};
    else if (for_units != '0) blame = '{StallUnitBusy, for_units};
    else if (replaying_o != '0) blame = '{StallReplay, replaying_o};
    else if (with_operands != '0) blame = '{StallMemoryQueue, with_operands};
    else if (dependent != '0) blame = '{StallDependency, dependent};
    else if (resolving_i != '0) blame = '{StallBranch, resolving_i};
    else if (unfetched != '0) blame = '{StallFetch, unfetched};
    else if (constant_parked_q != '0) blame = '{StallConstant, constant_parked_q};
    else if (blocked_i != '0) blame = '{StallMemory, blocked_i};
    else if (resident_i != exited_i) blame = '{StallBarrier, resident_i & ~exited_i};
    else blame = '{StallDrain, exited_i};
  end

  always_ff @(posedge clk_i) begin
    for (int unit = 0; unit < TimedUnits; unit++) begin
      if (busy_cycles_q[unit] != 0) busy_cycles_q[unit] <= busy_cycles_q[unit] - 1'b1;
    end
    if (throttle_cycles_q != 0) throttle_cycles_q <= throttle_cycles_q - 1'b1;
    if (interval_cycles_q != 0) interval_cycles_q <= interval_cycles_q - 1'b1;
    if (issue_o[0]) interval_cycles_q <= interval_i - 1'b1;
    for (int port = 0; port < 2; port++) begin
      if (issue_o[port]) begin
        automatic usage_t usage = port == 0 ? first_i.usage : second_i.usage;
        automatic unit_e unit = usage.unit;
        if (unit < 3'(TimedUnits)) busy_cycles_q[2'(unit)] <= 4'(Passes[2'(unit)] - 1);
        if (usage.throttle != 0) throttle_cycles_q <= usage.throttle - 1'b1;
      end
    end

    if (!constant_busy_i) constant_parked_q <= '0;
    if (picks_i && !issue_o[0]) constant_parked_q[int'(picked_i)] <= 1'b1;

    if (!rst_ni) begin
      busy_cycles_q <= '0;
      throttle_cycles_q <= '0;
      interval_cycles_q <= '0;
      constant_parked_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && issue_o[0]) picked_warp_is_ready: assert (ready_o[int'(picked_i)]);
    if (rst_ni && issue_o[1]) control_comes_last: assert (first_i.usage.unit != UnitControl);
  end
endmodule
