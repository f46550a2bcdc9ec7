// Chooses a cycle's pass: that of the instruction at the head of the load/store queue, or a request
// from the request buffer. Without the buffer it is always the head's.
//
// With it, a load that L1 may cache goes into the buffer, a line a cycle, whatever else the unit
// does. Other instructions make their passes as usual, and take turns with the buffer's requests.
module pass_arbiter
  import isa_pkg::*;
  import sm_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,
    input logic free_i,  // The unit can make a pass.

    input logic    head_valid_i,
    input logic    has_lanes_i,
    input logic    buffers_i,  // The head's passes go through the buffer.
    input space_e  space_i,
    input action_e action_i,

    // The buffer.
    input logic buffer_valid_i,
    input logic holds_warp_i,
    input logic may_hold_line_i,

    output logic held_up_o,
    output logic passing_o,
    output logic draining_o,
    input  logic served_i
);
  logic buffers_turn_q, wants_pass;

  // A warp's accesses to device memory keep their order, and no store passes a load of its line: a
  // barrier may lie between the two. What another SM could act on passes no load at all.
  assign held_up_o = buffer_valid_i && head_valid_i && has_lanes_i && !buffers_i &&
      !(space_i inside {SpaceShared, SpaceConstant}) &&
      (holds_warp_i || (action_i == ActionStore ? may_hold_line_i : action_i != ActionLoad));

  assign wants_pass = head_valid_i && !buffers_i && !held_up_o;
  assign draining_o = free_i && buffer_valid_i && (buffers_turn_q || !wants_pass);
  assign passing_o = free_i && wants_pass && !draining_o;

  always_ff @(posedge clk_i) begin
    if (served_i) buffers_turn_q <= passing_o;
    if (!rst_ni) buffers_turn_q <= 1'b0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && served_i) one_pass_was_made: assert (passing_o != draining_o);
  end
endmodule
