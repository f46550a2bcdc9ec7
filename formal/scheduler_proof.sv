// The scheduler picks a ready warp, and does not starve one that stays ready: under round-robin
// ever, and under greedy-then-oldest while the others only poll. That is what makes locks work.
module scheduler_proof
  import sm_pkg::*;
#(
    parameter int Warps = 4
) (
    input logic                     clk_i,
    input logic [Warps-1:0]         ready_i,
    input logic                     polls_i,
    input logic                     launch_i,
    input logic [$clog2(Warps)-1:0] launch_warp_i
);
  logic greedy_q;  // These two have no initial value, so the proof covers each.
  logic [$clog2(Warps)-1:0] watched_q;
  logic started_q = 1'b0, picks;
  logic [Warps-1:0] launched_q = '0, ready;
  logic [3:0] passed_over_q = '0;
  policy_config_t settings;
  warp_t picked;

  assign ready = ready_i & launched_q;
  assign settings = '{policy: greedy_q ? PolicyGto : PolicyLrr, patience: 16'd1, default: '0};

  scheduler #(.Warps(Warps)) u_scheduler (
      .clk_i,
      .rst_ni       (started_q),
      .config_i     (settings),
      .cycle_i      ('0),
      .launch_i     (started_q && launch_i),
      .launch_warp_i(warp_t'(launch_warp_i)),
      .warps_i      ({32'(ready), 32'(launched_q), 64'd0}),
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
    greedy_q  <= greedy_q;
    watched_q <= watched_q;
    started_q <= 1'b1;
    if (started_q && launch_i) launched_q[launch_warp_i] <= 1'b1;
    if (ready != '0) assert (picks && picked < warp_t'(Warps) && ready[int'(picked)]);

    passed_over_q <= passed_over_q + 1'b1;
    if (!ready[watched_q] || picked == warp_t'(watched_q)) passed_over_q <= '0;
    if (greedy_q && (!polls_i || launch_i)) passed_over_q <= '0;
    assert (passed_over_q <= 4'(Warps));
  end
endmodule
