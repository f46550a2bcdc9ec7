// Loose round-robin: the next ready warp after the one that issued last.
module lrr_policy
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
  assign bypasses_o = 1'b0;

  always_comb begin
    chosen_o = '0;
    if (selected_i && view_i.warps.ready != '0) begin
      chosen_o = 32'd1 << next_in_circle(view_i.warps.ready, view_i.last);
    end
  end
endmodule
