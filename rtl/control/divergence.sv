// Divergence: which of a warp's lanes run next.
//
// Every lane has its own PC. A path is the lanes that share one, and one path runs at a time. After
// each control instruction the runnable lanes with the lowest PC run; arch/warp_paths.h says why
// that brings paths together again. A path issues nothing while a control instruction is on its way
// here.
//
// With dual-path execution a BRA may split the warp: the lanes that take it run beside the others,
// as the side path, for as long as they stay within its side (arch/branch_sides.h). The main path
// meanwhile runs only what lies before that side. Either may have number 0 or 1.
module divergence
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Warps = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input logic  launch_i,
    input warp_t launch_warp_i,
    input mask_t launch_lanes_i,

    // The context port.
    input  command_t command_i,
    input  lanes_t   restored_i,
    output lanes_t   saved_o,

    input  warp_t                       picked_i,
    input  logic                        picked_path_i,
    output mask_t                       active_o,
    input  logic                        control_issued_i,
    output logic [Paths-1:0][Warps-1:0] resolving_o,

    input logic [1:0] dispatch_i,
    input operation_t operation_i      [2],
    input operands_t  first_operands_i,
    input operands_t  second_operands_i,

    // What becomes of the warp whose control instruction is dispatched.
    output warp_t    warp_o,
    output logic     exits_o,
    output logic     sticks_o,   // Its lanes wait for each other for ever.
    output logic     splits_o,   // The other path starts, and this goes on at the next instruction.
    output logic     pauses_o,   // This path has no lanes, and the other goes on alone.
    output logic     path_o,     // This path, or after a split the other,
    output logic     jumps_o,    // goes on
    output pc_t      pc_o,       // here,
    output logic     inherits_o, // perhaps with lanes that last ran on the warp's other path.
    output logic     arrives_o,  // All of its live lanes are at a BAR.
    output arrival_t arrival_o
);
  typedef logic [$clog2(Warps)-1:0] index_t;

  typedef struct packed {
    // A path gives way at its 32nd YIELD while diverged, so short retry loops still reconverge.
    logic [4:0] yields;
    arrival_t   arrival;
    mask_t      live, active, at_barrier, at_warp_sync, yielded;
  } paths_t;

  // Only a warp with one running path is saved, and it resumes on path 0. So this is not saved.
  typedef struct packed {
    mask_t on_path_1;  // Lanes that run there, or last did.
    logic  side_path;  // These three matter while both paths run.
    pc_t   side_begin, side_end;
  } sides_t;

  paths_t paths_q[Warps], paths;
  sides_t sides_q[Warps], sides;
  lanes_t lane_pcs_q[Warps], lane_pcs;  // Of lanes that are not running.
  lanes_t sync_masks_q[Warps], sync_masks;  // Of lanes at a WARPSYNC.
  operation_t operation;
  logic valid;

  // A control instruction is always the last of its issue.
  assign operation = operation_i[dispatch_i[1]];
  assign valid = dispatch_i[0] && operation.unit == UnitControl;
  assign warp_o = operation.tag.warp;
  assign active_o = paths_q[index_t'(picked_i)].active &
      last_on(picked_path_i, sides_q[index_t'(picked_i)].on_path_1);

  function automatic mask_t last_on(logic path, mask_t on_path_1);
    return path ? on_path_1 : ~on_path_1;
  endfunction

  // While the other path runs, each keeps to its own stretch of the code.
  function automatic logic in_stretch(logic path, pc_t pc);
    if (path != sides.side_path) return pc < sides.side_begin;
    return pc >= sides.side_begin && pc < sides.side_end;
  endfunction

  function automatic logic [31:0] operand(int slot, logic [4:0] lane);
    return dispatch_i[1] ? second_operands_i[slot][lane] : first_operands_i[slot][lane];
  endfunction

  // The waiting lanes that have come to this lane's WARPSYNC, and not to one that leaves it out.
  function automatic mask_t met_by(logic [4:0] lane, mask_t waiting);
    mask_t includes_lane;
    for (int other = 0; other < WarpSize; other++) includes_lane[other] = sync_masks[other][lane];
    return includes_lane[lane] ? waiting & includes_lane : waiting;
  endfunction

  always_comb begin
    paths = '0;
    sides = '0;
    lane_pcs = '0;
    sync_masks = '0;
    pc_o = '1;
    path_o = operation.tag.path;
    {arrives_o, splits_o, pauses_o, inherits_o} = '0;
    if (valid) begin
      automatic mask_t guarded = operation.lanes;
      automatic opcode_e opcode = operation.opcode;
      automatic pc_t next = operation.tag.pc + 1'b1;
      automatic pc_t target = operation.tag.pc + pc_t'(operation.immediate);
      automatic mask_t running, beside, waiting, runnable, starting;
      paths = paths_q[index_t'(warp_o)];
      sides = sides_q[index_t'(warp_o)];
      lane_pcs = lane_pcs_q[index_t'(warp_o)];
      sync_masks = sync_masks_q[index_t'(warp_o)];
      running = paths.active & last_on(path_o, sides.on_path_1);
      beside = paths.active & ~running;

      // The running lanes stop where the instruction sends them.
      for (int lane = 0; lane < WarpSize; lane++) begin
        if (running[lane]) lane_pcs[lane] = 32'(next);
        if (guarded[lane] && opcode == OpBra) lane_pcs[lane] = 32'(target);
        if (guarded[lane] && opcode == OpBrx) lane_pcs[lane] = 32'(pc_t'(operand(SlotA, 5'(lane))));
        if (guarded[lane] && opcode == OpWarpSync) sync_masks[lane] = operand(SlotB, 5'(lane));
      end

      if (running == paths.live) paths.yields = '0;
      if (guarded != '0) begin
        unique case (opcode)
          OpExit, OpTrap: paths.live &= ~guarded;
          OpWarpSync: paths.at_warp_sync |= guarded;
          OpBar: begin
            paths.at_barrier |= guarded;
            paths.arrival.barrier = 4'(operand(SlotB, lowest_bit(guarded)));
            paths.arrival.warps = 6'(operand(SlotA, lowest_bit(guarded)) / WarpSize);
            paths.arrival.waits = !mod_arrive(operation.mods);
          end
          OpYield:
          if (guarded != paths.live) begin
            paths.yields++;
            if (paths.yields == '0) paths.yielded |= guarded;
          end
          default: ;
        endcase
      end

      // Lanes that no longer wait for others go on.
      waiting = paths.at_warp_sync;
      if (waiting != '0) begin
        for (int lane = 0; lane < WarpSize; lane++) begin
          if ((sync_masks[lane] & paths.live & ~met_by(5'(lane), waiting)) == '0) begin
            paths.at_warp_sync[lane] = 1'b0;
          end
        end
      end
      arrives_o = paths.live != '0 && paths.at_barrier == paths.live;
      if (arrives_o) paths.at_barrier = '0;

      // The lowest PC runs.
      runnable = paths.live & ~paths.at_barrier & ~paths.at_warp_sync & ~beside;
      if (beside != '0) begin
        for (int lane = 0; lane < WarpSize; lane++) begin
          if (!in_stretch(path_o, pc_t'(lane_pcs[lane]))) runnable[lane] = 1'b0;
        end
        pauses_o = (runnable & ~paths.yielded) == '0;
      end else if ((runnable & ~paths.yielded) == '0) begin
        paths.yielded = '0;
      end
      for (int lane = 0; lane < WarpSize; lane++) begin
        if (runnable[lane] && !paths.yielded[lane] && pc_t'(lane_pcs[lane]) < pc_o) begin
          pc_o = pc_t'(lane_pcs[lane]);
        end
      end
      for (int lane = 0; lane < WarpSize; lane++) begin
        starting[lane] = runnable[lane] && pc_t'(lane_pcs[lane]) == pc_o;
      end
      inherits_o = (starting & ~last_on(path_o, sides.on_path_1)) != '0;
      paths.active = beside | starting;
      paths.yielded &= ~starting;

      // A path that takes in lanes from the other does not also split, so that only one inherits.
      splits_o = operation.side_length != '0 && beside == '0 && guarded != '0 && pc_o == next &&
          !inherits_o;
      if (splits_o) begin
        {path_o, pc_o, starting, inherits_o} = {!path_o, target, guarded, 1'b1};
        paths.active |= guarded;
        sides = '{sides.on_path_1, path_o, target, target + pc_t'(operation.side_length)};
      end
      sides.on_path_1 = path_o ? sides.on_path_1 | starting : sides.on_path_1 & ~starting;
    end
  end

  assign exits_o = valid && paths.live == '0;
  assign sticks_o = valid && paths.live != '0 && paths.active == '0;
  assign jumps_o = valid && paths.active != '0 && !pauses_o;
  assign arrival_o = paths.arrival;

  // A lane's PC and mask read as 0 while they mean nothing.
  index_t command_warp;
  assign command_warp = index_t'(command_i.warp);

  always_comb begin
    automatic paths_t saved = paths_q[command_warp];
    saved_o = '0;
    if (saves(command_i, PartPaths)) begin
      saved_o = lanes_t'(saved);
    end else if (command_i.operation == ContextRead) begin
      for (int lane = 0; lane < WarpSize; lane++) begin
        if (command_i.part == PartLanePcs && saved.live[lane] && !saved.active[lane]) begin
          saved_o[lane] = lane_pcs_q[command_warp][lane];
        end
        if (command_i.part == PartSyncMasks && saved.at_warp_sync[lane]) begin
          saved_o[lane] = sync_masks_q[command_warp][lane];
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (control_issued_i) resolving_o[picked_path_i][index_t'(picked_i)] <= 1'b1;
    if (valid) begin
      resolving_o[operation.tag.path][index_t'(warp_o)] <= 1'b0;
      sides_q[index_t'(warp_o)] <= sides;
      paths_q[index_t'(warp_o)] <= paths;
      lane_pcs_q[index_t'(warp_o)] <= lane_pcs;
      sync_masks_q[index_t'(warp_o)] <= sync_masks;
    end
    if (restores(command_i, PartPaths)) paths_q[command_warp] <= paths_t'(restored_i);
    if (restores(command_i, PartLanePcs)) lane_pcs_q[command_warp] <= restored_i;
    if (restores(command_i, PartSyncMasks)) sync_masks_q[command_warp] <= restored_i;
    if (launch_i) begin
      sides_q[index_t'(launch_warp_i)] <= '0;
      paths_q[index_t'(launch_warp_i)] <=
          '{live: launch_lanes_i, active: launch_lanes_i, default: '0};
    end
    if (!rst_ni) resolving_o <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && valid) begin
      path_was_waiting: assert (resolving_o[operation.tag.path][index_t'(warp_o)]);
      only_free_live_lanes_run :
      assert ((paths.active & (~paths.live | paths.at_barrier | paths.at_warp_sync)) == '0);
    end
  end
endmodule
