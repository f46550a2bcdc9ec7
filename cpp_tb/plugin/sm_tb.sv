// The SM with its structs taken apart into plain ports, which C++ can name without knowing any
// layout. verilated_sm.cpp drives it. It holds no logic of the SM's.
module sm_tb
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Schedulers = 4,
    parameter int Warps      = 64,
    parameter int Registers  = 65536,
    parameter int AluLanes   = 32,
    parameter bit SharedAlu  = 1'b1,
    parameter int Fp64Lanes  = 16,
    parameter int SfuLanes   = 8
) (
    input logic        clk,
    input logic        rst_n,
    input logic [63:0] cycle,

    input policy_e     policy,
    input logic [5:0]  group_warps, warp_limit, mrpb_entries,
    input logic [9:0]  ccws_base_score, mrp_lines,
    input logic [7:0]  ccws_throttle,
    input logic        mrp_run_ahead, mrp_bypass, l1_bypass,
    input logic [15:0] policy_parameter, patience,

    input logic [5:0] sm_number,
    input logic       dual_issue, l1_global, data_caches, strict_coalescing,
    input logic [3:0] issue_interval, shared_row_shift,
    input logic [7:0] alu_latency, fp64_latency, sfu_latency, shuffle_latency,
    input logic [7:0] shared_latency, l1_latency, readonly_latency, constant_refill,
    input logic [7:0] first_replay, later_replay, unlock_cycles,
    input logic [8:0] shared_cycle_bytes, l1_cycle_bytes,

    input logic       grid_start, grid_wide_banks, grid_new_code,
    input logic [5:0] grid_shared_kb,

    input  logic           launch,
    input  slot_t          launch_slot,
    input  logic [3:0]     launch_block,
    input  logic [5:0]     launch_block_warps,
    input  pc_t            launch_pc,
    input  mask_t          launch_lanes,
    input  register_base_t launch_register_base,
    input  logic [15:0]    launch_shared_base,
    input  logic [63:0]    launch_local_base,
    input  logic [63:0]    launch_constant_base[ConstantBanks],
    input  logic [31:0]    launch_block_id     [3],
    input  lanes_t         launch_thread_ids,
    output logic [15:0]    blocks_done,

    input  context_operation_e context_operation,
    input  context_part_e      context_part,
    input  slot_t              context_warp,
    input  register_base_t     context_index,
    input  lanes_t             context_written,
    output logic               context_busy, context_read_valid,
    output lanes_t             context_read,

    output logic         request_valid, request_wants_reply,
    output request_e     request_kind,
    output logic [7:0]   request_tag,
    output logic [3:0]   request_sectors,
    output atomic_e      request_atomic,
    output logic [4:0]   request_element_bytes,
    output logic [63:0]  request_address, request_compare,
    output logic [127:0] request_byte_mask,
    output line_t        request_data,
    input  logic [7:0]   credits,

    output logic       reply_ready,
    input  logic       reply_valid,
    input  logic [7:0] reply_tag,
    input  line_t      reply_data,

    output logic [7:0]  resident_warps,
    output lookup_e     issue_fetch   [Schedulers],
    output lookup_e     issue_constant[Schedulers],
    output logic [1:0]  issue_count   [Schedulers],
    output stall_e      issue_stall   [Schedulers],
    output slot_t       issue_slot    [Schedulers],
    output logic        issue_path    [Schedulers],
    output pc_t         issue_pc      [Schedulers],
    output logic [63:0] issue_words   [Schedulers][2],
    output mask_t       issue_lanes   [Schedulers][2],

    // The rest of a port's signals hold only while its bit of write_valid is set.
    output logic [WritePorts-1:0] write_valid          [Schedulers],
    output slot_t                 write_slot           [Schedulers][WritePorts],
    output pc_t                   write_pc             [Schedulers][WritePorts],
    output mask_t                 write_lanes          [Schedulers][WritePorts],
    output register_t             write_register       [Schedulers][WritePorts],
    output logic [2:0]            write_width          [Schedulers][WritePorts],
    output logic [3:0]            write_predicate      [Schedulers][WritePorts],
    output mask_t                 write_predicate_value[Schedulers][WritePorts],
    output pair_t                 write_values         [Schedulers][WritePorts],

    // For waveforms, and only while `inspect` is set: see sc_models/sm_insides.h.
    input  logic         inspect,
    output logic [31:0]  inside_masks  [Schedulers][9],
    output logic [264:0] inside_pending[Warps],
    output slot_t        inside_reader [Schedulers],
    output register_t    inside_reads  [Schedulers][RegisterBanks],
    output logic         inside_busy   [Schedulers][5],  // A partition's units, then a shared ALU.
    output slot_t        inside_worker [Schedulers][5],
    output pc_t          inside_pc     [Schedulers][5],

    output memory_event_e memory_event,
    output slot_t         memory_slot,
    output pc_t           memory_pc,
    output logic          request_buffered,
    output logic          access,
    output slot_t         access_slot,
    output pc_t           access_pc,
    output space_e        access_space,
    output action_e       access_action,
    output logic [4:0]    access_bytes,
    output logic [1:0]    access_bank,
    output mask_t         access_lanes,
    output pair_t         access_addresses
);
  config_t settings;
  launch_t warp_launch;
  request_t request;
  logic [Warps-1:0] resident;
  issue_probe_t issue[Schedulers];
  result_t results[Schedulers][WritePorts];
  operation_t head;

  policy_config_t scheduling;
  tag_t memory_tag;

  assign scheduling = '{
          policy, group_warps, warp_limit, ccws_base_score, ccws_throttle, mrp_run_ahead,
          mrp_bypass, mrp_lines, policy_parameter, patience
      };
  assign settings = '{
          scheduling, l1_bypass, mrpb_entries,
          sm_number, dual_issue, issue_interval, l1_global, data_caches, strict_coalescing,
          alu_latency, fp64_latency, sfu_latency, shuffle_latency, shared_latency, l1_latency,
          readonly_latency, constant_refill, first_replay, later_replay, unlock_cycles,
          shared_row_shift, shared_cycle_bytes, l1_cycle_bytes
      };

  always_comb begin
    warp_launch = '0;
    if (launch) begin
      warp_launch = '{
          1'b1, launch_slot, launch_block, launch_block_warps, launch_pc, launch_lanes, '0
      };
      warp_launch.warp_context.register_base = launch_register_base;
      warp_launch.warp_context.shared_base = launch_shared_base;
      warp_launch.warp_context.local_base = launch_local_base;
      for (int i = 0; i < ConstantBanks; i++) begin
        warp_launch.warp_context.constant_base[i] = launch_constant_base[i];
      end
      for (int i = 0; i < 3; i++) warp_launch.warp_context.block_id[i] = launch_block_id[i];
    end
  end

  sm #(
      .Schedulers(Schedulers),
      .Warps     (Warps),
      .Registers (Registers),
      .AluLanes  (AluLanes),
      .SharedAlu (SharedAlu),
      .Fp64Lanes (Fp64Lanes),
      .SfuLanes  (SfuLanes)
  ) u_sm (
      .clk_i               (clk),
      .rst_ni              (rst_n),
      .config_i            (settings),
      .cycle_i             (cycle),
      .grid_start_i        ('{grid_start, grid_shared_kb, grid_wide_banks, grid_new_code}),
      .launch_i            (warp_launch),
      .launch_thread_ids_i (launch_thread_ids),
      .blocks_done_o       (blocks_done),
      .context_command_i   ('{context_operation, context_part, context_warp, context_index}),
      .context_data_i      (context_written),
      .context_busy_o      (context_busy),
      .context_data_valid_o(context_read_valid),
      .context_data_o      (context_read),
      .request_o           (request),
      .request_data_o      (request_data),
      .credits_i           (credits),
      .reply_ready_o       (reply_ready),
      .reply_valid_i       (reply_valid),
      .reply_tag_i         (reply_tag),
      .reply_data_i        (reply_data),
      .resident_o          (resident),
      .fetch_o             (issue_fetch),
      .issue_o             (issue),
      .results_o           (results),
      .memory_event_o      (memory_event),
      .memory_tag_o        (memory_tag),
      .request_buffered_o  (request_buffered),
      .access_o            (access),
      .access_operation_o  (head),
      .access_addresses_o  (access_addresses)
  );

  function automatic slot_t slot_of(int scheduler, warp_t warp);
    return slot_t'(int'(warp) * Schedulers + scheduler);
  endfunction

  assign resident_warps = 8'($countones(resident));

  assign request_valid = request.valid;
  assign request_wants_reply = request.wants_reply;
  assign request_kind = request.kind;
  assign request_tag = request.tag;
  assign request_sectors = request.sectors;
  assign request_atomic = request.atomic;
  assign request_element_bytes = request.element_bytes;
  assign request_address = request.address;
  assign request_compare = request.compare;
  assign request_byte_mask = request.byte_mask;

  assign memory_slot = slot_of(int'(memory_tag.scheduler), memory_tag.warp);
  assign memory_pc = memory_tag.pc;
  assign access_slot = slot_of(int'(head.tag.scheduler), head.tag.warp);
  assign access_pc = head.tag.pc;
  assign access_space = head.space;
  assign access_action = head.action;
  assign access_bytes = head.bytes;
  assign access_bank = head.bank;
  assign access_lanes = head.lanes;

  for (genvar i = 0; i < Schedulers; i++) begin : g_scheduler
    assign issue_constant[i] = issue[i].constant;
    assign issue_count[i] = issue[i].count;
    assign issue_stall[i] = issue[i].stall;
    assign issue_slot[i] = slot_of(i, issue[i].warp);
    assign issue_path[i] = issue[i].path;
    assign issue_pc[i] = issue[i].pc;
    for (genvar port = 0; port < 2; port++) begin : g_port
      assign issue_words[i][port] = issue[i].words[port];
      assign issue_lanes[i][port] = issue[i].lanes[port];
    end

    for (genvar port = 0; port < WritePorts; port++) begin : g_write
      result_t result;
      assign result = results[i][port];
      assign write_valid[i][port] = result.valid;
      always_latch begin
        if (result.valid) begin
          write_slot[i][port] = slot_of(i, result.tag.warp);
          write_pc[i][port] = result.tag.pc;
          write_lanes[i][port] = result.lanes;
          write_register[i][port] = result.tag.destination.number;
          write_width[i][port] = result.tag.destination.width;
          write_predicate[i][port] = result.tag.destination.predicate;
          write_predicate_value[i][port] = result.predicate;
          // A port for these would have Verilator copy them all in every cycle.
          write_values[i][port] = u_sm.g_partition[i].u_partition.values[port];
        end
      end
    end
  end

  `include "cpp_tb/plugin/insides.svh"
endmodule
