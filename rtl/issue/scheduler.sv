// The warp scheduler's policy: which ready warp issues.
//
// Greedy-then-oldest stays with the warp that issued last while it is ready, and otherwise takes
// the one that arrived first. Loose round-robin takes the next ready warp after the last.
module scheduler
  import sm_pkg::*;
#(
    parameter int Warps = 16
) (
    input logic    clk_i,
    input logic    rst_ni,
    input policy_e policy_i,

    input logic  launch_i,
    input warp_t launch_warp_i,

    input  logic [Warps-1:0] ready_i,
    output warp_t            picked_o,  // Meaningless if no warp is ready.
    input  logic             issued_i,
    output warp_t            last_o
);
  logic [Warps-1:0][Warps-1:0] older_q;  // older_q[w] is the warps that arrived before w.
  logic [31:0] ready;

  assign ready = 32'(ready_i);

  always_comb begin
    picked_o = last_o;
    if (policy_i == PolicyLrr) begin
      picked_o = next_in_circle(ready, last_o);
    end else if (ready != '0 && !ready[last_o]) begin
      for (int warp = 0; warp < Warps; warp++) begin
        if (ready_i[warp] && (older_q[warp] & ready_i) == '0) picked_o = warp_t'(warp);
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) last_o <= '0;
    else if (issued_i) last_o <= picked_o;

    if (launch_i) begin
      automatic logic [Warps-1:0] others = ~(Warps'(1) << launch_warp_i);
      for (int warp = 0; warp < Warps; warp++) begin
        older_q[warp] <= others[warp] ? older_q[warp] & others : others;
      end
    end
  end
endmodule
