// Which warp fetches: the one that issued last, so that it can go on issuing pairs, and otherwise
// the others in turn. After seven such favours in a row, the next in turn goes first.
module fetch_arbiter
  import sm_pkg::*;
#(
    parameter int Warps = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic [Warps-1:0] wanting_i,
    input  warp_t            last_issued_i,
    output warp_t            granted_o       // Meaningless if no warp wants to fetch.
);
  logic [31:0] wanting;
  logic [2:0] favours_q;
  warp_t last_in_turn_q;
  logic favoured;

  assign wanting   = 32'(wanting_i);
  assign favoured  = wanting[last_issued_i] && favours_q != '1;
  assign granted_o = favoured ? last_issued_i : next_in_circle(wanting, last_in_turn_q);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      favours_q <= '0;
      last_in_turn_q <= '0;
    end else if (favoured) begin
      favours_q <= favours_q + 1'b1;
    end else if (wanting != '0) begin
      favours_q <= '0;
      last_in_turn_q <= granted_o;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && wanting != '0) grants_a_requester: assert (wanting[granted_o]);
  end
endmodule
