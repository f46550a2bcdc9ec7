// A policy that holds warps back starves none. Here it is a limit of one warp, and a warp that
// stays ready issues within a bounded time, while the others come and go.
module patience_proof
  import sm_pkg::*;
#(
    parameter int Warps    = 3,
    parameter int Patience = 2
) (
    input logic                     clk_i,
    input logic [Warps-1:0]         ready_i,
    input logic                     polls_i,
    input logic                     launch_i,
    input logic [$clog2(Warps)-1:0] launch_warp_i
);
  localparam int Turn = 16;
  localparam policy_config_t Settings =
      '{policy: PolicySwl, warp_limit: 6'd1, patience: 16'(Patience), default: '0};

  logic [$clog2(Warps)-1:0] watched_q;  // It has no initial value, so the proof covers each.
  logic started_q = 1'b0, launches, picks;
  logic [Warps-1:0] launched_q = '0, ready;
  logic [7:0] passed_over_q = '0;
  warp_t picked;

  assign ready = ready_i & launched_q;
  assign launches = started_q && launch_i && int'(launch_warp_i) < Warps;

  scheduler #(.Warps(Warps)) u_scheduler (
      .clk_i,
      .rst_ni       (started_q),
      .config_i     (Settings),
      .cycle_i      ('0),
      .launch_i     (launches),
      .launch_warp_i(warp_t'(launch_warp_i)),
      .warps_i      ({32'(ready), 32'(ready), 64'd0}),
      .picks_o      (picks),
      .picked_o     (picked),
      .last_o       (),
      .count_i      (2'(picks)),
      .pc_i         ('0),
      .polls_i      (picks && polls_i),
      .request_i    ('0),
      .bypasses_o   (),
      .outcome_i    ('0)
  );

  always_ff @(posedge clk_i) begin
    watched_q <= watched_q;
    started_q <= 1'b1;
    if (launches) launched_q[launch_warp_i] <= 1'b1;

    passed_over_q <= passed_over_q + 1'b1;
    if (!1'(ready >> watched_q) || (picks && picked == warp_t'(watched_q))) passed_over_q <= '0;
    assert (passed_over_q <= 8'(Warps * (Patience + Turn)));
  end
endmodule
