// The lock bits behind atomics on shared memory. Words 4 KB apart share one. Of the lanes that ask
// for a free lock in one pass, the lowest gets it.
module shared_locks
  import sm_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic   lock_i,
    input  logic   unlock_i,
    input  mask_t  lanes_i,
    input  lanes_t addresses_i,
    output mask_t  granted_o
);
  logic [1023:0] locked_q, locked_d;

  always_comb begin
    locked_d  = locked_q;
    granted_o = '0;
    if (lock_i || unlock_i) begin
      for (int lane = 0; lane < WarpSize; lane++) begin
        if (lanes_i[lane]) begin
          granted_o[lane] = !locked_d[addresses_i[lane][11:2]];
          locked_d[addresses_i[lane][11:2]] = lock_i;
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) locked_q <= '0;
    else if (lock_i || unlock_i) locked_q <= locked_d;
  end
endmodule
