// Memory-request-priority scheduling. This is our interpretation of the abstract of Zhang, He,
// Shen, Li and Tan (Chinese Journal of Electronics 27(5), 2018), whose own mechanism we have not
// seen.
//
// A request ranks as shared if another warp lately asked for its line, and as reused if its own
// warp did. Warps whose requests are mostly shared run ahead. The others' lines add up, oldest warp
// first, and those past a budget may not load. A request that needs little of its line takes one in
// L1 only if it has a rank, and while such lines earn enough hits.
module mrp_policy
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
  localparam int HitEarns = 16, LineCosts = 8 * HitEarns, MostCredit = 32 * LineCosts;

  typedef logic [$clog2(Warps)-1:0] index_t;
  typedef enum logic [1:0] {RankNone, RankReused, RankShared} rank_e;

  typedef struct packed {
    logic [11:0] tag;
    warp_id_t    id;
  } miss_t;

  typedef struct packed {
    logic [5:0] requests, shared;  // Of its present instruction so far.
    logic [5:0] footprint;         // The unshared lines of its widest recent load.
  } record_t;

  miss_t misses_q[128];  // The latest of the whole SM.
  logic [127:0] miss_valid_q;
  record_t records_q[Warps];
  warps_t sharing_q;
  logic signed [13:0] credit_q;

  function automatic logic [9:0] lines_ahead_of(index_t warp);
    logic [9:0] lines = '0;
    for (int other = 0; other < Warps; other++) begin
      if (older_i[warp][other] && view_i.warps.eligible[other]) begin
        lines += 10'(records_q[other].footprint);
      end
    end
    return lines;
  endfunction

  always_comb begin
    automatic warps_t ahead = '0;
    chosen_o = '0;
    if (selected_i && view_i.warps.ready != '0) begin
      chosen_o = view_i.warps.ready;
      if (config_i.mrp_run_ahead) begin
        for (int warp = 0; warp < Warps; warp++) begin
          if (view_i.warps.loading[warp]) begin
            chosen_o[warp] = lines_ahead_of(index_t'(warp)) < config_i.mrp_lines;
          end
        end
        ahead = chosen_o & sharing_q & ~view_i.polled;
      end
      chosen_o = greedy(view_i, chosen_o);
      if ((chosen_o & ahead) != '0) chosen_o &= ahead;
    end
  end

  logic [6:0] place;
  rank_e rank;
  logic scattered;  // The request has few lanes, and is one of several.

  always_comb begin
    place = '0;
    rank = RankNone;
    scattered = 1'b0;
    if (selected_i && request_i.valid) begin
      place = request_i.line[6:0] ^ request_i.line[13:7] ^ request_i.line[20:14];
      if (miss_valid_q[place] && misses_q[place].tag == request_i.line[18:7]) begin
        rank = misses_q[place].id == request_i.id ? RankReused : RankShared;
      end
      scattered = $countones(request_i.lanes) <= 4 &&
          (!request_i.last || records_q[index_t'(request_i.id.warp)].requests != 0);
    end
  end

  assign bypasses_o = scattered && config_i.mrp_bypass && (credit_q < 0 || rank == RankNone);

  always_ff @(posedge clk_i) begin
    if (selected_i && outcome_i.looked_up) begin
      if (request_i.id.scheduler == 2'(Index)) begin
        automatic record_t record = records_q[index_t'(request_i.id.warp)];
        automatic logic [5:0] faded = record.footprint > 2 ? record.footprint - 6'd2 : '0;
        automatic logic signed [13:0] credit =
            credit_q + 14'(outcome_i.found ? HitEarns : bypasses_o ? 1 : -LineCosts);
        if (credit > 14'(MostCredit)) credit = 14'(MostCredit);
        if (credit < 14'(-LineCosts)) credit = 14'(-LineCosts);
        if (scattered) credit_q <= credit;

        record.requests += 6'd1;
        record.shared += 6'(rank == RankShared ||
                            (outcome_i.found && outcome_i.owner != request_i.id));
        if (request_i.last) begin
          automatic logic [5:0] unshared = record.requests - record.shared;
          sharing_q[request_i.id.warp] <= record.shared >= unshared;
          record = '{footprint: unshared > faded ? unshared : faded, default: '0};
        end
        records_q[index_t'(request_i.id.warp)] <= record;
      end
      if (!outcome_i.found) begin
        misses_q[place] <= '{request_i.line[18:7], request_i.id};
        miss_valid_q[place] <= 1'b1;
      end
    end
    if (selected_i && launched_i.valid) begin
      records_q[index_t'(launched_i.warp)] <= '0;
      sharing_q[launched_i.warp] <= 1'b0;
    end
    if (!rst_ni) begin
      miss_valid_q <= '0;
      credit_q <= 14'(MostCredit);
    end
  end
endmodule
