// Cache-conscious wavefront scheduling (Rogers, O'Connor and Aamodt, MICRO 2012).
//
// Each warp remembers the last lines that it brought into L1 and then lost. Missing on one of them
// raises its score, which then falls by one a cycle. Stack the scores, highest first: a warp that
// starts above the cutoff may not load. Greedy-then-oldest picks among the rest.
module ccws_policy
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
  localparam int Ways = 8;

  typedef logic [$clog2(Warps)-1:0] index_t;
  typedef logic [47:0] time_t;

  // One of a warp's two sets of victim tags, replaced in turn.
  typedef struct packed {
    logic [2:0]            next;
    logic [Ways-1:0]       valid;
    logic [Ways-1:0][23:0] tags;
  } victim_set_t;

  victim_set_t victims_q[2*Warps];
  logic [2*Warps-1:0] used_q;  // The other sets are empty, whatever they hold.
  time_t calm_at_q[Warps];  // When a raised score is back at the base.
  logic [Warps-1:0] raised_q;
  logic [15:0] instructions_q, victim_hits_q;
  logic [14:0] cutoff_q, cutoff;
  logic [Warps-1:0][15:0] excess;  // Of each score over the base, while a warp would load.

  assign bypasses_o = 1'b0;

  // Of two equal scores, the older warp's comes first.
  function automatic logic [21:0] scores_ahead_of(index_t warp);
    logic [21:0] sum = '0;
    for (int other = 0; other < Warps; other++) begin
      if (view_i.warps.eligible[other] &&
          {excess[other], older_i[warp][other]} > {excess[warp], 1'b0}) begin
        sum += 22'(16'(excess[other] + 16'(config_i.ccws_base_score)));
      end
    end
    return sum;
  endfunction

  always_comb begin
    cutoff   = cutoff_q;
    chosen_o = '0;
    excess   = '0;
    if (selected_i && view_i.warps.ready != '0) begin
      cutoff   = 15'(config_i.ccws_base_score) * 15'($countones(view_i.warps.eligible));
      chosen_o = view_i.warps.ready;
      if (raised_q != '0 && view_i.warps.loading != '0) begin
        for (int warp = 0; warp < Warps; warp++) begin
          if (raised_q[warp] && calm_at_q[warp] > time_t'(view_i.cycle)) begin
            excess[warp] = 16'(calm_at_q[warp]) - 16'(view_i.cycle);
          end
        end
        for (int warp = 0; warp < Warps; warp++) begin
          if (view_i.warps.loading[warp]) begin
            chosen_o[warp] = scores_ahead_of(index_t'(warp)) < 22'(cutoff);
          end
        end
      end
      chosen_o = greedy(view_i, chosen_o);
    end
  end

  function automatic victim_set_t victims_of(warp_t warp, logic [56:0] line);
    return used_q[{index_t'(warp), line[0]}] ? victims_q[{index_t'(warp), line[0]}] : '0;
  endfunction

  function automatic logic has_lost(warp_t warp, logic [56:0] line);
    victim_set_t victims = victims_of(warp, line);
    logic lost = 1'b0;
    for (int way = 0; way < Ways; way++) begin
      lost |= victims.valid[way] && victims.tags[way] == line[24:1];
    end
    return lost;
  endfunction

  // Only the ratio of the two counts matters.
  function automatic logic [31:0] halved_at_limit(logic [15:0] instructions, logic [15:0] hits);
    if (!instructions[15] && !hits[15]) return {instructions, hits};
    return {(instructions + 1'b1) >> 1, hits >> 1};
  endfunction

  always_ff @(posedge clk_i) begin
    if (selected_i) begin
      automatic logic [15:0] instructions, hits;
      automatic index_t warp = index_t'(request_i.id.warp);
      {instructions, hits} = halved_at_limit(instructions_q + 16'(issued_i.count), victim_hits_q);
      if (outcome_i.looked_up && !outcome_i.found && request_i.id.scheduler == 2'(Index)) begin
        if (has_lost(request_i.id.warp, request_i.line)) begin
          automatic logic [37:0] score;
          {instructions, hits} = halved_at_limit(instructions, hits + 1'b1);
          score = 38'(hits) * 38'(config_i.ccws_throttle) * 38'(cutoff) / 38'(instructions);
          if (score > 38'hffff) score = 38'hffff;
          calm_at_q[warp] <= time_t'(view_i.cycle) +
              time_t'(16'(16'(score) - 16'(config_i.ccws_base_score)));
          raised_q[warp] <= score > 38'(config_i.ccws_base_score);
        end
      end
      instructions_q <= instructions;
      victim_hits_q <= hits;
      cutoff_q <= cutoff;

      if (outcome_i.evicts && outcome_i.owner.scheduler == 2'(Index)) begin
        automatic victim_set_t victims = victims_of(outcome_i.owner.warp, outcome_i.victim);
        victims.tags[victims.next] = outcome_i.victim[24:1];
        victims.valid[victims.next] = 1'b1;
        victims.next = victims.next + 1'b1;
        victims_q[{index_t'(outcome_i.owner.warp), outcome_i.victim[0]}] <= victims;
        used_q[{index_t'(outcome_i.owner.warp), outcome_i.victim[0]}] <= 1'b1;
      end
      if (launched_i.valid) begin
        used_q[2*launched_i.warp+:2] <= '0;
        raised_q[index_t'(launched_i.warp)] <= 1'b0;
      end
    end
    if (!rst_ni) begin
      used_q <= '0;
      raised_q <= '0;
      instructions_q <= 16'd1;
      victim_hits_q <= '0;
      cutoff_q <= '0;
    end
  end
endmodule
