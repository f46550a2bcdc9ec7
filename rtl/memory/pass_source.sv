// Where a cycle's pass comes from: the head of the load/store queue, or the request buffer. It also
// keeps each instruction's leader, which is its first miss.
module pass_source
  import isa_pkg::*;
  import sm_pkg::*;
  import memory_pkg::*;
#(
    parameter int Schedulers = 4,
    parameter int Warps      = 64
) (
    input logic       clk_i,
    input logic       rst_ni,
    input logic [5:0] entries_i,  // 0 without the buffer.
    input logic       free_i,     // The unit can make a pass.

    // The head, and what the coalescer makes of it.
    input  logic        looking_i,
    input  operation_t  head_i,
    input  logic        uses_l1_i,
    input  logic [56:0] line_i,
    input  logic [3:0]  sectors_i,
    input  mask_t       pending_i,
    input  mask_t       lanes_i,
    input  offsets_t    offsets_i,
    output logic        buffered_o,
    input  logic        pop_i,

    // The pass, and what comes of it.
    output logic      passing_o,
    output logic      draining_o,
    output buffered_t pass_o,
    output logic      has_leader_o,
    output miss_tag_t leader_o,
    input  logic      served_i,
    input  logic      missed_i,
    input  miss_tag_t miss_i
);
  logic buffers, has_room, holds_warp, may_hold_line, buffer_valid, held_up;
  logic has_leader_q, buffer_has_leader;
  miss_tag_t leader_q, buffer_leader;
  buffered_t head_request, buffer_request;

  assign buffers = uses_l1_i && entries_i != 0;
  assign buffered_o = buffers && has_room;

  always_comb begin
    head_request = '0;
    if (looking_i) begin
      head_request = '{line_i, sectors_i, pending_i, '{head_i.tag, SubwordB32, lanes_i, offsets_i}};
      if (head_i.bytes < 4) head_request.load.subword = mod_subword(head_i.mods);
    end
  end

  request_buffer #(.Warps(Warps)) u_request_buffer (
      .clk_i,
      .rst_ni,
      .entries_i,
      .slot_i         (slot_t'(int'(head_i.tag.warp) * Schedulers + int'(head_i.tag.scheduler))),
      .line_i,
      .has_room_o     (has_room),
      .holds_warp_o   (holds_warp),
      .may_hold_line_o(may_hold_line),
      .push_i         (buffered_o),
      .request_i      (head_request),
      .flush_i        (held_up),
      .valid_o        (buffer_valid),
      .request_o      (buffer_request),
      .has_leader_o   (buffer_has_leader),
      .leader_o       (buffer_leader),
      .pop_i          (draining_o && served_i),
      .missed_i,
      .miss_i
  );

  pass_arbiter u_pass_arbiter (
      .clk_i,
      .rst_ni,
      .free_i,
      .head_valid_i   (looking_i),
      .has_lanes_i    (pending_i != '0),
      .buffers_i      (buffers),
      .space_i        (head_i.space),
      .action_i       (head_i.action),
      .buffer_valid_i (buffer_valid),
      .holds_warp_i   (holds_warp),
      .may_hold_line_i(may_hold_line),
      .held_up_o      (held_up),
      .passing_o,
      .draining_o,
      .served_i
  );

  assign pass_o = draining_o ? buffer_request : head_request;
  assign {has_leader_o, leader_o} =
      draining_o ? {buffer_has_leader, buffer_leader} : {has_leader_q, leader_q};

  always_ff @(posedge clk_i) begin
    if (passing_o && missed_i && !has_leader_q) {has_leader_q, leader_q} <= {1'b1, miss_i};
    if (pop_i || !rst_ni) has_leader_q <= 1'b0;
  end
endmodule
