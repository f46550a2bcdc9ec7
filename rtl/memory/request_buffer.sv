// MRPB's request buffer (Jia, Shaw and Martonosi, HPCA 2014): a queue for each warp, between the
// coalescer and L1. The lowest-numbered warp's requests go first, so few warps use L1 at a time.
//
// It holds only loads. A filter remembers their lines, so that no store overtakes a load of the
// same one. After Batch requests it takes no more until it is empty, so none waits for ever.
module request_buffer
  import sm_pkg::*;
  import memory_pkg::*;
#(
    parameter int Warps = 64,
    parameter int Depth = 32,
    parameter int Batch = 512
) (
    input logic       clk_i,
    input logic       rst_ni,
    input logic [5:0] entries_i,  // Those in use, of each queue's Depth.

    // About the instruction at the head of the load/store queue.
    input  slot_t       slot_i,
    input  logic [56:0] line_i,
    output logic        has_room_o,
    output logic        holds_warp_o,
    output logic        may_hold_line_o,
    input  logic        push_i,
    input  buffered_t   request_i,
    input  logic        flush_i,  // That warp's requests go first.

    // The next request, and the first miss of its instruction.
    output logic      valid_o,
    output buffered_t request_o,
    output logic      has_leader_o,
    output miss_tag_t leader_o,
    input  logic      pop_i,
    input  logic      missed_i,
    input  miss_tag_t miss_i
);
  typedef logic [$clog2(Warps)-1:0] index_t;
  typedef logic [$clog2(Depth):0] pointer_t;
  typedef logic [$clog2(Depth)-1:0] place_t;

  buffered_t requests_q[Warps*Depth];
  pointer_t read_q[Warps], write_q[Warps];  // These hold only while the queue is occupied.
  miss_tag_t leaders_q[Warps];
  logic [Warps-1:0] occupied_q, has_leader_q;
  logic [$clog2(Batch):0] accepted_q;  // Since it was last empty, as are the filter's lines.
  logic [1023:0] filter_q;
  index_t tail, front;

  function automatic logic [9:0] hash(logic [56:0] line);
    return line[9:0] ^ line[19:10];
  endfunction

  assign tail = index_t'(slot_i);
  assign valid_o = occupied_q != '0;
  assign holds_warp_o = occupied_q[tail];
  assign may_hold_line_o = valid_o && filter_q[hash(line_i)];
  assign has_room_o = !valid_o || (int'(accepted_q) < Batch &&
      (!holds_warp_o || 6'(pointer_t'(write_q[tail] - read_q[tail])) < entries_i));

  always_comb begin
    automatic logic [63:0] occupied = 64'(occupied_q);
    front = '0;
    request_o = '0;
    has_leader_o = 1'b0;
    leader_o = '0;
    if (valid_o) begin
      if (flush_i && holds_warp_o) front = tail;
      else if (occupied[31:0] != '0) front = index_t'({1'b0, lowest_bit(occupied[31:0])});
      else front = index_t'({1'b1, lowest_bit(occupied[63:32])});
      request_o = requests_q[{front, place_t'(read_q[front])}];
      has_leader_o = has_leader_q[front];
      leader_o = leaders_q[front];
    end
  end

  always_ff @(posedge clk_i) begin
    if (pop_i) begin
      read_q[front] <= read_q[front] + 1'b1;
      if (read_q[front] + 1'b1 == write_q[front]) occupied_q[front] <= 1'b0;
      if (missed_i && !has_leader_o) leaders_q[front] <= miss_i;
      has_leader_q[front] <= (missed_i || has_leader_o) &&
          request_o.load.lanes != request_o.remaining;
    end
    if (push_i) begin
      automatic pointer_t write = holds_warp_o ? write_q[tail] : '0;
      requests_q[{tail, place_t'(write)}] <= request_i;
      write_q[tail] <= write + 1'b1;
      if (!holds_warp_o) read_q[tail] <= '0;
      occupied_q[tail] <= 1'b1;
      accepted_q <= valid_o ? accepted_q + 1'b1 : 1;
      if (!valid_o) filter_q <= '0;
      filter_q[hash(line_i)] <= 1'b1;
    end
    if (!rst_ni) begin
      occupied_q   <= '0;
      has_leader_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && push_i) has_room_for_it: assert (has_room_o && request_i.line == line_i);
    if (rst_ni && pop_i) pops_what_it_holds: assert (occupied_q[front]);
  end
endmodule
