// One streaming multiprocessor. The default parameters are Kepler's SMX.
//
// Each scheduler has a partition of its own. They share the instruction and constant caches, the
// barriers and the load/store unit, and each pair of them shares one more ALU.
// sc_models/sm_interface.h describes the ports. Inputs go straight into registers, so a cycle's
// outputs depend only on the SM's state.
module sm
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Schedulers = 4,
    parameter int Warps      = 64,
    parameter int Registers  = 65536,
    parameter int AluLanes   = 32,     // Of each scheduler, as are the other lane counts.
    parameter bit SharedAlu  = 1'b1,
    parameter int Fp64Lanes  = 16,
    parameter int SfuLanes   = 8
) (
    input logic        clk_i,
    input logic        rst_ni,   // Synchronous.
    input config_t     config_i,
    input logic [63:0] cycle_i,

    input  grid_start_t       grid_start_i,
    input  launch_t           launch_i,
    input  lanes_t            launch_thread_ids_i,
    output logic [Blocks-1:0] blocks_done_o,

    input  command_t context_command_i,
    input  lanes_t   context_data_i,
    output logic     context_busy_o,
    output logic     context_data_valid_o,
    output lanes_t   context_data_o,

    output request_t   request_o,
    output line_t      request_data_o,
    input  logic [7:0] credits_i,
    output logic       reply_ready_o,
    input  logic       reply_valid_i,
    input  logic [7:0] reply_tag_i,
    input  line_t      reply_data_i,

    // The probe.
    output logic [Warps-1:0]       resident_o,
    output lookup_e                fetch_o           [Schedulers],
    output issue_probe_t           issue_o           [Schedulers],
    output result_t                results_o         [Schedulers][WritePorts],
    output memory_event_e          memory_event_o,
    output tag_t                   memory_tag_o,
    output logic                   request_buffered_o,
    output logic                   access_o,
    output operation_t             access_operation_o,
    output pair_t                  access_addresses_o
);
  localparam int SchedulerWarps = Warps / Schedulers;

  config_t config_q;
  logic [63:0] cycle_q;

  always_ff @(posedge clk_i) begin
    config_q <= config_i;
    cycle_q  <= cycle_i + 1;
  end

  // ---- The link to the chip, and the caches that all schedulers read ---------------------------

  logic [1:0] cache_wants, cache_sent;
  logic [63:0] cache_address[2];
  logic [7:0] cache_tag[2], reply_tag;
  logic may_send, reply_valid, reply_again;
  memory_pkg::miss_tag_t reply_next;
  request_t request;
  line_t reply_data;

  chip_link u_chip_link (
      .clk_i,
      .rst_ni,
      .cache_wants_i  (cache_wants),
      .cache_address_i(cache_address),
      .cache_tag_i    (cache_tag),
      .cache_sent_o   (cache_sent),
      .may_send_o     (may_send),
      .request_i      (request),
      .request_o,
      .credits_i,
      .reply_ready_o,
      .reply_valid_i,
      .reply_tag_i,
      .reply_data_i,
      .held_o         (reply_valid),
      .held_tag_o     (reply_tag),
      .held_data_o    (reply_data),
      .again_i        (reply_again),
      .again_tag_i    (reply_next)
  );

  logic [Schedulers-1:0] fetch, fetch_hit;
  logic [63:0] fetch_address[Schedulers];
  logic [255:0] fetch_data[Schedulers];
  logic fetch_busy;

  fetch_cache #(
      .Ports    (Schedulers),
      .ReadBytes(32),
      .Beats    (4),
      .FirstTag (InstructionTag)
  ) u_instruction_cache (
      .clk_i,
      .rst_ni,
      .invalidate_i   (grid_start_i.valid && grid_start_i.new_code),
      .read_i         (fetch),
      .address_i      (fetch_address),
      .hit_o          (fetch_hit),
      .data_o         (fetch_data),
      .busy_o         (fetch_busy),
      .wants_to_send_o(cache_wants[0]),
      .send_address_o (cache_address[0]),
      .send_tag_o     (cache_tag[0]),
      .sent_i         (cache_sent[0]),
      .reply_valid_i  (reply_valid),
      .reply_tag_i    (reply_tag),
      .reply_data_i   (reply_data)
  );

  // The last port is the load/store unit's.
  logic [Schedulers:0] constant_read, constant_hit;
  logic [63:0] constant_address[Schedulers+1];
  logic [127:0] constant_data[Schedulers+1];
  logic constant_busy;

  constant_cache #(.Ports(Schedulers + 1)) u_constant_cache (
      .clk_i,
      .rst_ni,
      .refill_cycles_i(config_q.constant_refill),
      .invalidate_i   (grid_start_i.valid),
      .read_i         (constant_read),
      .address_i      (constant_address),
      .hit_o          (constant_hit),
      .data_o         (constant_data),
      .busy_o         (constant_busy),
      .wants_to_send_o(cache_wants[1]),
      .send_address_o (cache_address[1]),
      .send_tag_o     (cache_tag[1]),
      .sent_i         (cache_sent[1]),
      .reply_valid_i  (reply_valid),
      .reply_tag_i    (reply_tag),
      .reply_data_i   (reply_data)
  );

  // ---- Saving and resuming a block -------------------------------------------------------------

  command_t command, partition_command[Schedulers];
  lanes_t restored, partition_saved[Schedulers], barriers_saved, shared_saved;
  logic [Schedulers-1:0] draining;
  logic flushing;
  logic [3:0][31:0] lock_holders;  // By scheduler and warp.

  context_port #(.Schedulers(Schedulers)) u_context_port (
      .clk_i,
      .rst_ni,
      .command_i          (context_command_i),
      .data_i             (context_data_i),
      .busy_o             (context_busy_o),
      .data_valid_o       (context_data_valid_o),
      .data_o             (context_data_o),
      .command_o          (command),
      .partition_command_o(partition_command),
      .restored_o         (restored),
      .draining_i         (draining),
      .flushing_i         (flushing),
      .partition_saved_i  (partition_saved),
      .barriers_saved_i   (barriers_saved),
      .shared_saved_i     (shared_saved)
  );

  // ---- The partitions --------------------------------------------------------------------------

  logic [Schedulers-1:0][SchedulerWarps-1:0] at_barrier, released;
  warp_events_t events[Schedulers];
  logic [Schedulers-1:0] outbound, memory_issued, memory_push;
  operation_t outbound_operation[Schedulers];
  operands_t outbound_operands[Schedulers];
  result_t shared_alu_result[(Schedulers+1)/2], memory_result;
  pair_t shared_alu_values[(Schedulers+1)/2];
  quad_t memory_values;
  release_t memory_release[MemoryDelays];
  logic memory_queue_open, head_valid, head_pop;
  logic [7:0] replay_cycles;
  operands_t head_operands;
  policy_pkg::line_request_t line_request;
  policy_pkg::outcome_t outcome;
  logic [Schedulers-1:0] bypasses;

  for (genvar i = 0; i < Schedulers; i++) begin : g_partition
    partition #(
        .Index     (i),
        .Schedulers(Schedulers),
        .Warps     (SchedulerWarps),
        .Registers (Registers / WarpSize / Schedulers),
        .AluLanes  (AluLanes),
        .SharedAlu (SharedAlu),
        .Fp64Lanes (Fp64Lanes),
        .SfuLanes  (SfuLanes)
    ) u_partition (
        .clk_i,
        .rst_ni,
        .config_i            (config_q),
        .cycle_i             (cycle_q),
        .launch_i,
        .launch_thread_ids_i,
        .command_i           (partition_command[i]),
        .restored_i          (restored),
        .saved_o             (partition_saved[i]),
        .holds_lock_i        (lock_holders[i][SchedulerWarps-1:0]),
        .draining_o          (draining[i]),
        .released_o          (released[i]),
        .fetch_o             (fetch[i]),
        .fetch_address_o     (fetch_address[i]),
        .fetch_hit_i         (fetch_hit[i]),
        .fetch_data_i        (fetch_data[i]),
        .fetch_busy_i        (fetch_busy),
        .constant_read_o     (constant_read[i]),
        .constant_address_o  (constant_address[i]),
        .constant_hit_i      (constant_hit[i]),
        .constant_data_i     (constant_data[i]),
        .constant_busy_i     (constant_busy),
        .at_barrier_i        (at_barrier[i]),
        .events_o            (events[i]),
        .outbound_o          (outbound[i]),
        .outbound_operation_o(outbound_operation[i]),
        .outbound_operands_o (outbound_operands[i]),
        .shared_alu_result_i (shared_alu_result[i/2]),
        .shared_alu_values_i (shared_alu_values[i/2]),
        .memory_queue_open_i (memory_queue_open),
        .memory_issued_o     (memory_issued[i]),
        .memory_left_i       ('{head_pop, access_operation_o.tag}),
        .replay_cycles_i     (replay_cycles),
        .memory_result_i     (memory_result),
        .memory_values_i     (memory_values),
        .memory_release_i    (memory_release),
        .line_request_i      (line_request),
        .bypasses_o          (bypasses[i]),
        .outcome_i           (outcome),
        .resident_o          (resident_o[i*SchedulerWarps+:SchedulerWarps]),
        .issue_o             (issue_o[i]),
        .results_o           (results_o[i])
    );

    assign memory_push[i] = outbound[i] && outbound_operation[i].unit == UnitMemory;
    assign fetch_o[i] = !fetch[i] ? LookupNone : fetch_hit[i] ? LookupHit : LookupMiss;
  end

  for (genvar i = 0; i < (Schedulers + 1) / 2; i++) begin : g_pair
    if (SharedAlu) begin : g_shared
      execution_unit #(.Unit(UnitAlu), .Shared(1'b1), .Lanes(WarpSize)) u_shared_alu (
          .clk_i,
          .rst_ni,
          .latency_i        (config_q.alu_latency),
          .dispatch_i       (outbound[2*i+:2]),
          .operation_i      ('{outbound_operation[2*i], outbound_operation[2*i+1]}),
          .first_operands_i (outbound_operands[2*i]),
          .second_operands_i(outbound_operands[2*i+1]),
          .result_o         (shared_alu_result[i]),
          .values_o         (shared_alu_values[i])
      );
    end else begin : g_none
      assign shared_alu_result[i] = '0;
      assign shared_alu_values[i] = '0;
    end
  end

  barriers #(.Schedulers(Schedulers), .Warps(SchedulerWarps)) u_barriers (
      .clk_i,
      .rst_ni,
      .launch_i,
      .command_i (command),
      .restored_i(restored),
      .saved_o   (barriers_saved),
      .released_i(released),
      .events_i  (events),
      .waiting_o (at_barrier),
      .blocks_done_o
  );

  // ---- Loads and stores ------------------------------------------------------------------------

  memory_queue #(.Schedulers(Schedulers)) u_memory_queue (
      .clk_i,
      .rst_ni,
      .open_o     (memory_queue_open),
      .issued_i   (memory_issued),
      .push_i     (memory_push),
      .operation_i(outbound_operation),
      .operands_i (outbound_operands),
      .valid_o    (head_valid),
      .operation_o(access_operation_o),
      .operands_o (head_operands),
      .pop_i      (head_pop)
  );

  load_store_unit #(.Schedulers(Schedulers), .Warps(Warps)) u_load_store_unit (
      .clk_i,
      .rst_ni,
      .config_i          (config_q),
      .grid_start_i,
      .command_i         (command),
      .restored_i        (restored),
      .saved_o           (shared_saved),
      .flushing_o        (flushing),
      .lock_holders_o    (lock_holders),
      .head_valid_i      (head_valid),
      .head_i            (access_operation_o),
      .operands_i        (head_operands),
      .pop_o             (head_pop),
      .replay_cycles_o   (replay_cycles),
      .constant_read_o   (constant_read[Schedulers]),
      .constant_address_o(constant_address[Schedulers]),
      .constant_hit_i    (constant_hit[Schedulers]),
      .constant_data_i   (constant_data[Schedulers]),
      .may_send_i        (may_send),
      .request_o         (request),
      .request_data_o,
      .reply_valid_i     (reply_valid),
      .reply_tag_i       (reply_tag),
      .reply_data_i      (reply_data),
      .reply_again_o     (reply_again),
      .reply_next_o      (reply_next),
      .result_o          (memory_result),
      .values_o          (memory_values),
      .release_o         (memory_release),
      .line_request_o    (line_request),
      .bypasses_i        (bypasses != '0),
      .outcome_o         (outcome),
      .event_o           (memory_event_o),
      .event_tag_o       (memory_tag_o),
      .buffered_o        (request_buffered_o),
      .access_o,
      .access_addresses_o
  );
endmodule
