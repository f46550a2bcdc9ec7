// Fetch for one scheduler, and the few instructions that each path of its warps has fetched ahead.
//
// One path a cycle fetches up to the end of an aligned group of four. Of a warp's two paths, the
// one that waits for its turn goes first.
module instruction_buffer
  import sm_pkg::*;
#(
    parameter int Warps = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input logic  launch_i,
    input warp_t launch_warp_i,
    input pc_t   launch_pc_i,

    input logic [Warps-1:0] turn_i,
    input logic [Warps-1:0] dual_i,

    // A control instruction has resolved. The buffer is emptied unless it already starts there.
    input logic  jump_i,
    input warp_t jump_warp_i,
    input logic  jump_path_i,
    input pc_t   jump_pc_i,

    // For the context port and the probe.
    input  warp_t saved_warp_i,
    output pc_t   saved_pc_o,
    input  warp_t shown_warp_i,
    output pc_t   shown_pc_o,

    input  logic [Warps-1:0] alive_i,
    input  warp_t            last_issued_i,
    output logic             fetch_o,
    output logic [63:0]      fetch_address_o,
    input  logic             fetch_hit_i,
    input  logic [3:0][63:0] fetch_words_i,
    input  logic             cache_busy_i,

    // Each warp's next instruction on the path whose turn it is, and on its other path.
    output logic [Warps-1:0] fetched_o,
    output usage_t           next_o         [Warps],
    output logic [Warps-1:0] other_fetched_o,
    output usage_t           other_next_o   [Warps],

    // The next two of the warp that the scheduler picked, and how many of them issue.
    input  warp_t      picked_i,
    output pc_t        pc_o,
    output decoded_t   first_o,
    output decoded_t   second_o,
    output logic       has_second_o,
    input  logic [1:0] pop_i
);
  localparam int Entries = 8, FetchWidth = 4;
  typedef logic [$clog2(Warps)-1:0] index_t;
  typedef logic [$clog2(Warps):0] buffer_t;  // A warp's index, then its path's.

  decoded_t entries_q[2*Warps][Entries];  // Indexed by PC.
  pc_t issue_pc_q[2*Warps], fetch_pc_q[2*Warps];
  logic [Warps-1:0] has_room, other_has_room, wanting, parked_q;  // A warp parks after a miss.
  warp_t fetching_warp;
  buffer_t fetching, picked, jumping;
  pc_t fetch_pc;

  function automatic buffer_t current(index_t warp);
    return {warp, turn_i[warp]};
  endfunction

  always_comb begin
    for (int warp = 0; warp < Warps; warp++) begin
      automatic buffer_t buffer = current(index_t'(warp));
      automatic logic [3:0] count = fetch_pc_q[buffer][3:0] - issue_pc_q[buffer][3:0];
      fetched_o[warp] = count != 0;
      has_room[warp] = count <= 4'(Entries - FetchWidth);
      next_o[warp] = entries_q[buffer][issue_pc_q[buffer][2:0]].usage;
    end
  end

  always_comb begin
    automatic buffer_t buffer = '0;
    automatic logic [3:0] count = '0;
    other_fetched_o = '0;
    other_has_room = '0;
    other_next_o = '{Warps{usage_t'('0)}};
    if (dual_i != '0) begin
      for (int warp = 0; warp < Warps; warp++) begin
        buffer = current(index_t'(warp)) ^ 1;
        count = fetch_pc_q[buffer][3:0] - issue_pc_q[buffer][3:0];
        other_fetched_o[warp] = dual_i[warp] && count != 0;
        other_has_room[warp] = dual_i[warp] && count <= 4'(Entries - FetchWidth);
        other_next_o[warp] = entries_q[buffer][issue_pc_q[buffer][2:0]].usage;
      end
    end
  end

  fetch_arbiter #(.Warps(Warps)) u_fetch_arbiter (
      .clk_i,
      .rst_ni,
      .wanting_i(wanting),
      .last_issued_i,
      .granted_o(fetching_warp)
  );

  assign wanting = alive_i & (has_room | other_has_room) & ~parked_q;
  assign fetch_o = wanting != '0;
  assign fetching =
      current(index_t'(fetching_warp)) ^ buffer_t'(other_has_room[index_t'(fetching_warp)]);
  assign fetch_pc = fetch_pc_q[fetching];
  assign fetch_address_o = CodeBase + 64'({fetch_pc, 3'b0});

  assign saved_pc_o = issue_pc_q[current(index_t'(saved_warp_i))];
  assign shown_pc_o = issue_pc_q[current(index_t'(shown_warp_i))];

  assign picked = current(index_t'(picked_i));
  assign pc_o = issue_pc_q[picked];
  assign first_o = entries_q[picked][pc_o[2:0]];
  assign second_o = entries_q[picked][3'(pc_o+1'b1)];
  assign has_second_o = 4'(fetch_pc_q[picked] - pc_o) > 1;

  assign jumping = {index_t'(jump_warp_i), jump_path_i};

  always_ff @(posedge clk_i) begin
    if (pop_i != 0) issue_pc_q[picked] <= pc_o + pc_t'(pop_i);

    if (!cache_busy_i) parked_q <= '0;
    if (fetch_o && !fetch_hit_i) parked_q[index_t'(fetching_warp)] <= 1'b1;
    if (fetch_o && fetch_hit_i) begin
      for (int i = 0; i < FetchWidth; i++) begin
        if (i >= fetch_pc[1:0]) begin
          entries_q[fetching][{fetch_pc[2], 2'(i)}] <= decoder_pkg::decode(fetch_words_i[i]);
        end
      end
      fetch_pc_q[fetching] <= (fetch_pc | pc_t'(FetchWidth - 1)) + 1'b1;
    end

    if (jump_i && jump_pc_i != issue_pc_q[jumping]) begin
      issue_pc_q[jumping] <= jump_pc_i;
      fetch_pc_q[jumping] <= jump_pc_i;
    end
    if (launch_i) begin
      for (int path = 0; path < Paths; path++) begin
        issue_pc_q[{index_t'(launch_warp_i), 1'(path)}] <= launch_pc_i;
        fetch_pc_q[{index_t'(launch_warp_i), 1'(path)}] <= launch_pc_i;
      end
    end

    if (!rst_ni) parked_q <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && pop_i != 0) begin
      pops_what_it_holds: assert (fetched_o[index_t'(picked_i)] && (pop_i == 1 || has_second_o));
    end
  end
endmodule
