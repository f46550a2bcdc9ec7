// One scheduler's warps from launch to retirement: their state, and what each was launched with.
module warp_table
  import sm_pkg::*;
#(
    parameter int Warps = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input logic          launch_i,
    input warp_t         launch_warp_i,
    input warp_context_t launch_context_i,

    input  warp_t         picked_i,
    output warp_context_t context_o,

    input  logic             memory_issued_i,  // By the picked warp.
    input  logic             memory_left_i,    // An instruction is through the load/store queue.
    input  warp_t            memory_left_warp_i,
    output logic [Warps-1:0] queued_o,         // It has some that are not.

    // A control instruction ends its warp, or leaves its lanes waiting for each other for ever.
    input warp_t resolved_warp_i,
    input logic  exits_i,
    input logic  sticks_i,

    output logic [Warps-1:0] resident_o,
    output logic [Warps-1:0] exited_o,
    output logic [Warps-1:0] alive_o,

    // The context port. A frozen warp may be saved once nothing of it is in flight.
    input  command_t         command_i,
    input  logic [Warps-1:0] working_i,   // It has a branch in flight, a lock or two paths.
    output logic [Warps-1:0] frozen_o,
    output logic             draining_o,
    output logic [Warps-1:0] released_o,

    // An exited warp retires when nothing of it is in flight, and one does so in a cycle.
    input  logic [Warps-1:0] drained_i,
    output logic             retires_o,
    output warp_t            retiring_o
);
  typedef logic [$clog2(Warps)-1:0] index_t;

  warp_context_t contexts_q[Warps];
  logic [4:0] in_queue_q[Warps];
  logic [Warps-1:0] stuck_q, idle;

  assign context_o = contexts_q[index_t'(picked_i)];
  assign alive_o = resident_o & ~exited_o & ~stuck_q;
  assign idle = drained_i & ~queued_o;
  assign released_o = command_i.operation == ContextRelease ? frozen_o : '0;
  assign draining_o = (frozen_o & resident_o & (~alive_o | working_i | ~idle)) != '0;

  always_comb begin
    retires_o = 1'b0;
    retiring_o = '0;
    if (idle != '0) begin
      for (int warp = Warps - 1; warp >= 0; warp--) begin
        if (idle[warp] && exited_o[warp]) begin
          retires_o  = 1'b1;
          retiring_o = warp_t'(warp);
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin
    automatic index_t picked = index_t'(picked_i), left = index_t'(memory_left_warp_i);
    if (memory_left_i) begin
      in_queue_q[left] <= in_queue_q[left] - 1'b1;
      queued_o[left]   <= in_queue_q[left] != 1;
    end
    if (memory_issued_i) begin
      in_queue_q[picked] <= in_queue_q[picked] + 5'(!(memory_left_i && left == picked));
      queued_o[picked]   <= 1'b1;
    end
    if (exits_i) exited_o[index_t'(resolved_warp_i)] <= 1'b1;
    if (sticks_i) stuck_q[index_t'(resolved_warp_i)] <= 1'b1;
    if (command_i.operation == ContextFreeze) frozen_o[index_t'(command_i.warp)] <= 1'b1;
    if (command_i.operation inside {ContextThaw, ContextRelease}) frozen_o <= '0;
    if (released_o != '0) resident_o <= resident_o & ~released_o;
    if (retires_o) begin
      resident_o[index_t'(retiring_o)] <= 1'b0;
      exited_o[index_t'(retiring_o)]   <= 1'b0;
    end
    if (launch_i) begin
      resident_o[index_t'(launch_warp_i)] <= 1'b1;
      contexts_q[index_t'(launch_warp_i)] <= launch_context_i;
      in_queue_q[index_t'(launch_warp_i)] <= '0;
    end
    if (!rst_ni) begin
      resident_o <= '0;
      exited_o <= '0;
      stuck_q <= '0;
      frozen_o <= '0;
      queued_o <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && launch_i) launch_slot_is_free: assert (!resident_o[index_t'(launch_warp_i)]);
    if (rst_ni && memory_left_i) was_in_the_queue: assert (queued_o[index_t'(memory_left_warp_i)]);
  end
endmodule
