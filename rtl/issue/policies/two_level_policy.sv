// Two-level round-robin (Narasiman et al., MICRO 2011). Warps form fixed groups, and take turns
// within each. One group is favoured until all its warps wait for the chip, and the groups after it
// get the slots that it leaves. So the groups reach their long waits at different times.
module two_level_policy
  import sm_pkg::*;
  import policy_pkg::*;
#(
    parameter int Index = 0,
    parameter int Warps = 16
) (
    input  logic                        clk_i, rst_ni, selected_i,
    input  policy_config_t              config_i,
    input  view_t                       view_i,
    input  logic [Warps-1:0][Warps-1:0] older_i,
    output warps_t                      chosen_o,
    input  issued_t                     issued_i,
    input  line_request_t               request_i,
    output logic                        bypasses_o,
    input  outcome_t                    outcome_i,
    input  warp_event_t                 launched_i
);
  typedef logic [$clog2(Warps)-1:0] index_t;

  warp_t favoured_q, favoured;  // The group's first warp.
  warps_t due_q;  // The warps that come after the last of their group to issue.
  warps_t missing_q;
  logic [7:0] misses_q[Warps];  // Holds only while missing_q does.

  assign bypasses_o = 1'b0;

  function automatic warp_t first_of_group(warp_t warp);
    return warp & ~warp_t'(config_i.group_warps - 1'b1);
  endfunction

  function automatic warps_t group_of(warp_t warp);
    return ~(~32'd0 << config_i.group_warps) << first_of_group(warp);
  endfunction

  always_comb begin
    automatic warps_t busy = '0, members = '0;
    favoured = favoured_q;
    chosen_o = '0;
    if (selected_i && view_i.warps.ready != '0) begin
      busy = view_i.warps.ready | view_i.warps.eligible & ~(view_i.warps.waiting & missing_q);
      favoured = first_of_group(next_in_circle(busy, favoured_q - 1'b1));
      members = view_i.warps.ready & group_of(next_in_circle(view_i.warps.ready, favoured - 1'b1));
      chosen_o = 32'd1 << lowest_bit((members & due_q) != '0 ? members & due_q : members);
    end
  end

  always_ff @(posedge clk_i) begin
    if (selected_i) begin
      automatic warp_t warp = outcome_i.id.warp;
      favoured_q <= favoured;
      if (issued_i.count != 0) begin
        automatic warps_t group = group_of(issued_i.warp);
        due_q <= due_q & ~group | group & ~32'd1 << issued_i.warp;
      end
      if ((outcome_i.missed || outcome_i.filled) && outcome_i.id.scheduler == 2'(Index)) begin
        automatic logic [7:0] misses = missing_q[warp] ? misses_q[index_t'(warp)] : '0;
        misses = outcome_i.missed ? misses + 1'b1 : misses - 1'b1;
        misses_q[index_t'(warp)] <= misses;
        missing_q[warp] <= misses != 0;
      end
    end
    if (!rst_ni) begin
      favoured_q <= '0;
      due_q <= ~32'd1;
      missing_q <= '0;
    end
  end
endmodule
