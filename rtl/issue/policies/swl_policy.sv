// Static warp limiting (Rogers, O'Connor and Aamodt, MICRO 2012): greedy-then-oldest over only the
// oldest few warps. One that waits at a barrier gives up its place, so that its block can arrive.
module swl_policy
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
      for (int warp = 0; warp < Warps; warp++) begin
        chosen_o[warp] = view_i.warps.ready[warp] &&
            6'($countones(32'(older_i[warp]) & view_i.warps.eligible)) < config_i.warp_limit;
      end
      chosen_o = greedy(view_i, chosen_o);
    end
  end
endmodule
