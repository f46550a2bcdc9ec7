// The fetch arbiter grants a warp that wants to fetch, and one that keeps wanting to waits for less
// than eight cycles for each warp, whichever warps issue.
module fetch_arbiter_proof
  import sm_pkg::*;
#(
    parameter int Warps = 4
) (
    input logic                     clk_i,
    input logic [Warps-1:0]         wanting_i,
    input logic [$clog2(Warps)-1:0] last_issued_i
);
  logic [$clog2(Warps)-1:0] watched_q;  // It has no initial value, so the proof covers each.
  logic started_q = 1'b0;
  logic [7:0] waited_q = '0;
  warp_t granted;

  fetch_arbiter #(.Warps(Warps)) u_fetch_arbiter (
      .clk_i,
      .rst_ni       (started_q),
      .wanting_i,
      .last_issued_i(warp_t'(last_issued_i)),
      .granted_o    (granted)
  );

  always_ff @(posedge clk_i) begin
    watched_q <= watched_q;
    started_q <= 1'b1;
    if (wanting_i != '0) assert (granted < warp_t'(Warps) && wanting_i[int'(granted)]);

    waited_q <= waited_q + 1'b1;
    if (!started_q || !wanting_i[watched_q] || granted == warp_t'(watched_q)) waited_q <= '0;
    assert (waited_q < 8'(8 * Warps));
  end
endmodule
