// The warp scheduler: it keeps its warps' ages, asks its policy which of them may issue, and sees
// that none starves.
//
// A warp that polls or tries for a lock becomes the youngest, so gto cannot starve the warp that it
// waits for, and lrr starves none. Other policies may hold warps back, so the scheduler watches one
// warp after another. Once that has been passed over scheduler.patience times, or for a warp that
// polls, it goes first for a few issues.
module scheduler
  import sm_pkg::*;
  import policy_pkg::*;
#(
    parameter int Index = 0,
    parameter int Warps = 16
) (
    input logic           clk_i,
    input logic           rst_ni,
    input policy_config_t config_i,
    input logic [63:0]    cycle_i,

    input logic  launch_i,
    input warp_t launch_warp_i,

    input  warp_states_t warps_i,
    output logic         picks_o,   // Some warp is ready, and the policy does not hold it back.
    output warp_t        picked_o,
    output warp_t        last_o,

    // What the picked warp issues.
    input logic [1:0] count_i,
    input pc_t        pc_i,
    input logic       polls_i,

    input  line_request_t request_i,
    output logic          bypasses_o,
    input  outcome_t      outcome_i
);
  typedef logic [Warps-1:0][Warps-1:0] ages_t;

  ages_t older_q;  // older_q[w] is the warps that are older than w.
  warps_t polled_q;

  // ---- The policies ----------------------------------------------------------------------------

  localparam int Policies = int'(PolicyUser) + 1;

  view_t view;
  issued_t issued;
  warp_event_t launched;
  warps_t choices[Policies];
  logic [Policies-1:0] bypasses;

  assign view = '{warps_i, cycle_i, polled_q, last_o};
  assign issued = '{count_i, picked_o, pc_i};
  assign launched = '{launch_i, launch_warp_i};
  assign bypasses_o = bypasses[config_i.policy] && request_i.id.scheduler == 2'(Index);

  `define POLICY(name, value) \
    name``_policy #(.Index(Index), .Warps(Warps)) u_``name ( \
        .clk_i, .rst_ni, .config_i, .request_i, .outcome_i, \
        .selected_i(config_i.policy == value), \
        .view_i    (view), \
        .older_i   (older_q), \
        .chosen_o  (choices[value]), \
        .issued_i  (issued), \
        .bypasses_o(bypasses[value]), \
        .launched_i(launched) \
    );

  `POLICY(gto, PolicyGto)
  `POLICY(lrr, PolicyLrr)
  `POLICY(two_level, PolicyTwoLevel)
  `POLICY(swl, PolicySwl)
  `POLICY(ccws, PolicyCcws)
  `POLICY(mrp, PolicyMrp)
`ifdef USER_POLICY
  `POLICY(user, PolicyUser)
`else
  assign {choices[PolicyUser], bypasses[PolicyUser]} = '0;
`endif
  `undef POLICY

  // ---- The pick --------------------------------------------------------------------------------

  warp_t watched_q;
  logic [15:0] passed_over_q;
  logic [3:0] turns_taken_q;  // An overdue warp gets 16.
  logic guarded, overdue;
  warps_t chosen;

  assign guarded = !(config_i.policy inside {PolicyGto, PolicyLrr});
  assign overdue = passed_over_q == config_i.patience;
  assign chosen = overdue && warps_i.ready[watched_q] ? 32'd1 << watched_q :
      choices[config_i.policy];
  assign picks_o = chosen != '0;

  always_comb begin
    picked_o = last_o;
    if (picks_o && chosen != 32'd1 << last_o) begin
      for (int warp = 0; warp < Warps; warp++) begin
        if (chosen[warp] && (older_q[warp] & Warps'(chosen)) == '0) picked_o = warp_t'(warp);
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (guarded && warps_i.ready != '0) begin
      automatic logic watched_goes = picks_o && picked_o == watched_q;
      if (!warps_i.eligible[watched_q] || (watched_goes && (!overdue || turns_taken_q == '1))) begin
        watched_q <= next_in_circle(warps_i.eligible, watched_q);
        passed_over_q <= '0;
        turns_taken_q <= '0;
      end else if (overdue) begin
        turns_taken_q <= turns_taken_q + 4'(watched_goes);
      end else if (warps_i.ready[watched_q] || passed_over_q != 0) begin
        passed_over_q <= passed_over_q + 16'(warps_i.ready[watched_q]);
        if (polls_i) passed_over_q <= config_i.patience;
      end
    end
    if (!rst_ni) begin
      watched_q <= '0;
      passed_over_q <= '0;
      turns_taken_q <= '0;
    end
  end

  // ---- Ages ------------------------------------------------------------------------------------

  function automatic ages_t with_youngest(ages_t older, warp_t youngest);
    logic [Warps-1:0] others = ~(Warps'(1) << youngest);
    ages_t updated;
    for (int warp = 0; warp < Warps; warp++) begin
      updated[warp] = others[warp] ? older[warp] & others : others;
    end
    return updated;
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) last_o <= '0;
    else if (count_i != 0) last_o <= picked_o;

    if (polls_i) polled_q[picked_o] <= 1'b1;
    if (launch_i) polled_q[launch_warp_i] <= 1'b0;

    if (polls_i || launch_i) begin
      automatic ages_t older = older_q;
      if (polls_i) older = with_youngest(older, picked_o);
      if (launch_i) older = with_youngest(older, launch_warp_i);
      older_q <= older;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && picks_o) chooses_only_ready_warps: assert ((chosen & ~warps_i.ready) == '0);
    if (rst_ni && count_i != 0) issues_its_pick: assert (chosen[picked_o]);
  end
endmodule
