// Dual-path execution: which of each warp's two paths the scheduler sees.
//
// While both run, the turn passes to the other path if that could issue, and this one has just
// issued or cannot.
module path_turns
  import sm_pkg::*;
#(
    parameter int Warps = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input logic  launch_i,
    input warp_t launch_warp_i,

    // A path is able if it has an instruction that waits for no result and no branch.
    input logic [Warps-1:0] able_i,
    input logic [Warps-1:0] other_able_i,
    input logic             issued_i,
    input warp_t            picked_i,

    // A control instruction starts its warp's other path, or leaves its own without lanes.
    input warp_t resolved_warp_i,
    input logic  resolved_path_i,
    input logic  splits_i,
    input logic  pauses_i,

    output logic [Warps-1:0] turn_o,
    output logic [Warps-1:0] dual_o   // Both paths run.
);
  typedef logic [$clog2(Warps)-1:0] index_t;

  always_ff @(posedge clk_i) begin
    automatic logic [Warps-1:0] issuing = Warps'(issued_i) << picked_i;
    turn_o <= turn_o ^ (dual_o & other_able_i & (issuing | ~able_i));
    if (splits_i) dual_o[index_t'(resolved_warp_i)] <= 1'b1;
    if (pauses_i) begin
      dual_o[index_t'(resolved_warp_i)] <= 1'b0;
      turn_o[index_t'(resolved_warp_i)] <= !resolved_path_i;
    end
    if (launch_i) turn_o[index_t'(launch_warp_i)] <= 1'b0;
    if (!rst_ni) begin
      dual_o <= '0;
      turn_o <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && splits_i) splits_one_path: assert (!dual_o[index_t'(resolved_warp_i)]);
    if (rst_ni && pauses_i) one_path_goes_on: assert (dual_o[index_t'(resolved_warp_i)]);
  end
endmodule
