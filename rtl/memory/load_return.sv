// The way back from the load/store unit. Lanes are written as they are served, and the scoreboard
// is told a latency after the last of them.
module load_return
  import sm_pkg::*;
  import memory_pkg::*;
(
    input logic    clk_i,
    input logic    rst_ni,
    input config_t config_i,

    input memory_event_e event_i,
    input logic          writes_i,     // The event has data for the load's lanes.
    input logic          completes_i,  // They are the instruction's last.
    input load_t         load_i,
    input mask_t         locks_granted_i,

    // Where the data may lie.
    input row_t         array_data_i,
    input line_t        reply_data_i,
    input logic [127:0] constant_data_i,

    // The read-only cache's data is kept here.
    input logic        readonly_fill_i,
    input line_index_t readonly_line_i,

    output result_t  result_o,
    output quad_t    values_o,
    output release_t release_o[MemoryDelays]
);
  line_t readonly_data_q[12*32];

  always_ff @(posedge clk_i) begin
    result_o.valid <= 1'b0;
    if (rst_ni && writes_i) begin
      automatic row_t source = array_data_i;
      if (event_i == EventFill) source[31:0] = reply_data_i;
      else if (event_i == EventReadOnlyHit) source[31:0] = readonly_data_q[readonly_line_i];
      else if (event_i == EventConstant) source[31:0] = {8{constant_data_i}};
      result_o <= '{1'b1, load_i.tag, load_i.lanes, locks_granted_i};
      values_o <= load_lanes(load_i, source);
    end
    if (readonly_fill_i) readonly_data_q[readonly_line_i] <= reply_data_i;
  end

  int delay;
  logic [MemoryDelays-1:0][7:0] latencies;

  assign delay = event_i inside {EventFill, EventL1Hit} ? DelayL1 :
      event_i == EventReadOnlyHit ? DelayReadOnly : DelayShared;
  assign latencies = {config_i.readonly_latency, config_i.l1_latency, config_i.shared_latency};

  for (genvar line = 0; line < MemoryDelays; line++) begin : g_release
    logic valid;
    tag_t tag;

    // A latency counts from issue, for an instruction that neither queued nor took a second pass.
    delay_line #(.item_t(tag_t), .Depth(128)) u_delay_line (
        .clk_i,
        .rst_ni,
        .delay_i(7'(latencies[line] - 8'(DispatchDelay + 2))),
        .valid_i(completes_i && delay == line),
        .item_i (load_i.tag),
        .valid_o(valid),
        .item_o (tag)
    );

    assign release_o[line] = '{valid, tag};
  end
endmodule
