// What a pass costs beyond its own cycle: the data array's time, and its warp's.
module pass_timing
  import isa_pkg::*;
  import sm_pkg::*;
(
    input logic    clk_i,
    input logic    rst_ni,
    input config_t config_i,

    input memory_event_e event_i,
    input logic          served_i,     // The pass served some lanes,
    input logic          last_i,       // and they were the instruction's last.
    input space_e        space_i,
    input action_e       action_i,
    input logic [4:0]    bytes_i,
    input logic          lost_lock_i,

    output logic       rested_o,       // The array can take another pass.
    output logic [7:0] replay_cycles_o
);
  logic [9:0] warp_bytes, row_bytes;
  assign warp_bytes = {bytes_i < 4 ? 5'd4 : bytes_i, 5'b0};
  assign row_bytes  = 10'd1 << config_i.shared_row_shift;

  // The array moves so many bytes a cycle, and the next pass waits until less than that is left.
  logic [9:0] backlog_q, rate_q;
  assign rested_o = backlog_q == 0 || backlog_q < rate_q;

  always_ff @(posedge clk_i) begin
    automatic logic [9:0] bytes = '0, rate = rate_q;
    if (event_i inside {EventShared, EventSharedConflict}) begin
      bytes = warp_bytes < row_bytes ? warp_bytes : row_bytes;
      if (bytes_i == 16 && row_bytes < 256) bytes += bytes / 2;  // Too wide for banks of 4 bytes.
      rate = 10'(config_i.shared_cycle_bytes);
    end else if (event_i inside {EventL1Hit, EventReadOnlyHit, EventLocalStore}) begin
      bytes = 10'd128;
      rate  = 10'(config_i.l1_cycle_bytes);
    end
    rate_q <= rate;
    backlog_q <= rst_ni && backlog_q + bytes > rate ? backlog_q + bytes - rate : '0;
  end

  // Passes beyond those that the width needs are replays. A compare-and-swap has none, since its
  // lanes never go together.
  logic [5:0] passes_q, needed;

  always_comb begin
    needed = '0;
    replay_cycles_o = '0;
    if (served_i && action_i != ActionCompareSwap) begin
      needed = 6'(warp_bytes >> (space_i == SpaceShared ? config_i.shared_row_shift : 4'd7));
      if (needed == 0) needed = 6'd1;
      if (needed == 1 && space_i != SpaceShared && config_i.strict_coalescing) needed = 6'd2;

      if (passes_q == needed) replay_cycles_o = config_i.first_replay - 1'b1;
      else if (passes_q > needed) replay_cycles_o = config_i.later_replay - 1'b1;
      else if (passes_q == 0 && action_i == ActionStoreUnlock) begin
        replay_cycles_o = config_i.unlock_cycles;
      end
      if (lost_lock_i) replay_cycles_o += config_i.first_replay - 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (last_i || !rst_ni) passes_q <= '0;
    else if (served_i) passes_q <= passes_q + 1'b1;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && served_i) a_pass_serves_a_lane: assert (passes_q < 6'(WarpSize));
    if (rst_ni && event_i inside {EventShared, EventL1Hit}) array_had_rested: assert (rested_o);
  end
endmodule
