// A quarter of the SM: one warp scheduler, with its warps, registers and execution units.
//
//   instruction_buffer -> scoreboard -> issue_stage <-> scheduler, pairing
//     -> dispatch_port x 2 -> operand_collector <-> register_file
//     -> ALU, FP64, SFU, shuffle, divergence, or out to the shared ALU or the load/store unit
module partition
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Index      = 0,
    parameter int Schedulers = 4,
    parameter int Warps      = 16,
    parameter int Registers  = 512,
    parameter int AluLanes   = 32,
    parameter bit SharedAlu  = 1'b1,
    parameter int Fp64Lanes  = 16,
    parameter int SfuLanes   = 8
) (
    input logic        clk_i,
    input logic        rst_ni,
    input config_t     config_i,
    input logic [63:0] cycle_i,

    input launch_t launch_i,
    input lanes_t  launch_thread_ids_i,

    // The context port.
    input  command_t         command_i,
    input  lanes_t           restored_i,
    output lanes_t           saved_o,
    input  logic [Warps-1:0] holds_lock_i,
    output logic             draining_o,
    output logic [Warps-1:0] released_o,

    output logic         fetch_o,
    output logic [63:0]  fetch_address_o,
    input  logic         fetch_hit_i,
    input  logic [255:0] fetch_data_i,
    input  logic         fetch_busy_i,

    output logic         constant_read_o,
    output logic [63:0]  constant_address_o,
    input  logic         constant_hit_i,
    input  logic [127:0] constant_data_i,
    input  logic         constant_busy_i,

    input  logic [Warps-1:0] at_barrier_i,
    output warp_events_t     events_o,

    // An instruction for the shared ALU or the load/store unit. An issue has at most one.
    output logic       outbound_o,
    output operation_t outbound_operation_o,
    output operands_t  outbound_operands_o,

    input result_t shared_alu_result_i,
    input pair_t   shared_alu_values_i,

    input  logic       memory_queue_open_i,
    output logic       memory_issued_o,
    input  release_t   memory_left_i,    // Its tag is always that of the queue's head,
    input  logic [7:0] replay_cycles_i,  // whose warp owes these.
    input  result_t    memory_result_i,
    input  quad_t      memory_values_i,
    input  release_t   memory_release_i [MemoryDelays],

    // What the scheduling policy has to do with L1.
    input  policy_pkg::line_request_t line_request_i,
    output logic                      bypasses_o,
    input  policy_pkg::outcome_t      outcome_i,

    // The probe.
    output logic [Warps-1:0]       resident_o,
    output issue_probe_t           issue_o,
    output result_t                results_o[WritePorts]
);
  logic  launch;
  warp_t launch_warp;
  assign launch = launch_i.valid && int'(launch_i.slot) % Schedulers == Index;
  assign launch_warp = warp_t'(int'(launch_i.slot) / Schedulers);

  function automatic logic is_mine(logic valid, logic [1:0] scheduler);
    return valid && scheduler == 2'(Index);
  endfunction

  // ---- Fetch and issue -------------------------------------------------------------------------

  logic [Warps-1:0] exited, alive, frozen, queued, resolving, eligible, running;
  logic [Warps-1:0] fetched, blocked, memory_wait, drained, owing, replaying, ready, loading;
  usage_t next[Warps];
  warp_t picked, last_issued, shown, resolved_warp, retiring;
  warp_context_t warp_context;
  decoded_t first, second;
  pc_t pc, jump_pc, saved_pc, shown_pc;
  logic picks, has_second, second_blocked, pairs, collector_busy, exits, sticks, jumps, retires;
  logic [1:0] issue, shared_alu;
  stall_e stall;
  release_t releases[ExecutionPorts+MemoryDelays];

  // The rest of the issue stage sees only the path whose turn it is. These are about the other.
  logic [Warps-1:0] turn, dual, other_fetched, other_runs, other_blocked;
  logic [Paths-1:0][Warps-1:0] resolving_paths;
  usage_t other_next[Warps];
  logic picked_path, resolved_path, splits, pauses, inherits;

  assign picked_path = turn[int'(picked)];
  assign resolving = (resolving_paths[0] & ~turn) | (resolving_paths[1] & turn);
  assign other_runs = other_fetched & ~((resolving_paths[0] & turn) | (resolving_paths[1] & ~turn));
  assign eligible = alive & ~at_barrier_i & ~(frozen & ~holds_lock_i & ~dual);
  assign running = eligible & ~resolving;

  path_turns #(.Warps(Warps)) u_path_turns (
      .clk_i,
      .rst_ni,
      .launch_i       (launch),
      .launch_warp_i  (launch_warp),
      .able_i         (running & fetched & ~blocked),
      .other_able_i   (other_runs & ~other_blocked),
      .issued_i       (issue[0]),
      .picked_i       (picked),
      .resolved_warp_i(resolved_warp),
      .resolved_path_i(resolved_path),
      .splits_i       (splits),
      .pauses_i       (pauses),
      .turn_o         (turn),
      .dual_o         (dual)
  );

  warp_table #(.Warps(Warps)) u_warp_table (
      .clk_i,
      .rst_ni,
      .launch_i          (launch),
      .launch_warp_i     (launch_warp),
      .launch_context_i  (launch_i.warp_context),
      .picked_i          (picked),
      .context_o         (warp_context),
      .memory_issued_i   (memory_issued_o),
      .memory_left_i     (is_mine(memory_left_i.valid, memory_left_i.tag.scheduler)),
      .memory_left_warp_i(memory_left_i.tag.warp),
      .queued_o          (queued),
      .resolved_warp_i   (resolved_warp),
      .exits_i           (exits),
      .sticks_i          (sticks),
      .resident_o,
      .exited_o          (exited),
      .alive_o           (alive),
      .command_i,
      .working_i         (resolving | holds_lock_i | dual),
      .frozen_o          (frozen),
      .draining_o,
      .released_o,
      .drained_i         (drained),
      .retires_o         (retires),
      .retiring_o        (retiring)
  );

  instruction_buffer #(.Warps(Warps)) u_instruction_buffer (
      .clk_i,
      .rst_ni,
      .launch_i     (launch),
      .launch_warp_i(launch_warp),
      .launch_pc_i  (launch_i.pc),
      .turn_i       (turn),
      .dual_i       (dual),
      .jump_i       (jumps),
      .jump_warp_i  (resolved_warp),
      .jump_path_i  (resolved_path),
      .jump_pc_i    (jump_pc),
      .saved_warp_i (warp_t'(command_i.warp)),
      .saved_pc_o   (saved_pc),
      .shown_warp_i (shown),
      .shown_pc_o   (shown_pc),
      .alive_i      (alive),
      .last_issued_i(last_issued),
      .fetch_o,
      .fetch_address_o,
      .fetch_hit_i,
      .fetch_words_i(fetch_data_i),
      .cache_busy_i (fetch_busy_i),
      .fetched_o    (fetched),
      .next_o       (next),
      .other_fetched_o(other_fetched),
      .other_next_o (other_next),
      .picked_i     (picked),
      .pc_o         (pc),
      .first_o      (first),
      .second_o     (second),
      .has_second_o (has_second),
      .pop_i        (2'(issue[0]) + 2'(issue[1]))
  );

  scoreboard #(.Warps(Warps), .Releases(ExecutionPorts + MemoryDelays)) u_scoreboard (
      .clk_i,
      .launch_i        (launch),
      .launch_warp_i   (launch_warp),
      .turn_i          (turn),
      .check_i         (running & fetched),
      .next_i          (next),
      .blocked_o       (blocked),
      .memory_wait_o   (memory_wait),
      .check_other_i   (other_runs),
      .other_next_i    (other_next),
      .other_blocked_o (other_blocked),
      .picked_i        (picked),
      .first_i         (first.usage),
      .second_i        (second.usage),
      .second_blocked_o(second_blocked),
      .issue_i         (issue),
      .release_i       (releases),
      .inherit_i       (inherits),
      .heir_warp_i     (resolved_warp),
      .heir_path_i     (resolved_path),
      .leaving_i       (exited | frozen),
      .drained_o       (drained)
  );

  replay_timers #(.Warps(Warps)) u_replay_timers (
      .clk_i,
      .launch_i      (launch),
      .launch_warp_i (launch_warp),
      .charge_i      (is_mine(1'b1, memory_left_i.tag.scheduler) ? replay_cycles_i : '0),
      .charged_warp_i(memory_left_i.tag.warp),
      .paying_i      (replaying),
      .owing_o       (owing)
  );

  scheduler #(.Index(Index), .Warps(Warps)) u_scheduler (
      .clk_i,
      .rst_ni,
      .config_i     (config_i.scheduling),
      .cycle_i,
      .launch_i     (launch),
      .launch_warp_i(launch_warp),
      .warps_i      ({32'(ready), 32'(eligible), 32'(memory_wait), 32'(loading)}),
      .picks_o      (picks),
      .picked_o     (picked),
      .count_i      (2'(issue[0]) + 2'(issue[1])),
      .pc_i         (pc),
      .polls_i      ((issue[0] && first.polls) || (issue[1] && second.polls)),
      .last_o       (last_issued),
      .request_i    (line_request_i),
      .bypasses_o,
      .outcome_i
  );

  pairing #(.SharedAlu(SharedAlu), .Seat(Index % 2 == 1)) u_pairing (
      .valid_i     (config_i.dual_issue && picks && has_second && !second_blocked),
      .cycle_i     (cycle_i[2:0]),
      .first_i     (first),
      .second_i    (second),
      .pairs_o     (pairs),
      .shared_alu_o(shared_alu)
  );

  issue_stage #(
      .Warps    (Warps),
      .AluLanes (AluLanes),
      .Fp64Lanes(Fp64Lanes),
      .SfuLanes (SfuLanes)
  ) u_issue_stage (
      .clk_i,
      .rst_ni,
      .interval_i      (config_i.issue_interval),
      .resident_i      (resident_o),
      .exited_i        (exited),
      .resolving_i     (resolving),
      .running_i       (running),
      .fetched_i       (fetched),
      .next_i          (next),
      .blocked_i       (blocked),
      .memory_wait_i   (memory_wait),
      .queued_i        (queued),
      .owing_i         (owing),
      .replaying_o     (replaying),
      .collector_busy_i(collector_busy),
      .memory_queue_open_i,
      .ready_o         (ready),
      .loading_o       (loading),
      .picks_i         (picks),
      .picked_i        (picked),
      .first_i         (first),
      .second_i        (second),
      .may_pair_i      (pairs),
      .constant_read_o,
      .constant_hit_i,
      .constant_busy_i,
      .issue_o         (issue),
      .stall_o         (stall),
      .last_issued_i   (last_issued),
      .shown_o         (shown)
  );

  function automatic logic issues_to(unit_e unit);
    return (issue[0] && first.usage.unit == unit) || (issue[1] && second.usage.unit == unit);
  endfunction

  assign memory_issued_o = issues_to(UnitMemory);
  assign constant_address_o = first.uses_constant ?
      warp_context.constant_base[first.bank] + 64'(first.immediate) :
      warp_context.constant_base[second.bank] + 64'(second.immediate);

  // ---- Operands --------------------------------------------------------------------------------

  mask_t active;
  mask_t [Predicates-1:0] predicates;
  decoded_t instructions[2];
  operation_t issuing[2], operations[2];
  logic [63:0] scalars[2];
  register_base_t read_base;
  register_t [RegisterBanks-1:0] read_register;
  lanes_t read_data[RegisterBanks];
  logic [1:0] dispatch;
  operands_t first_operands, second_operands;
  lanes_t saved_registers, saved_paths;
  pair_t [WritePorts-1:0] values;  // Of results_o.

  assign instructions[0] = first;
  assign instructions[1] = second;

  for (genvar port = 0; port < 2; port++) begin : g_port
    dispatch_port #(.Scheduler(Index), .Schedulers(Schedulers)) u_dispatch_port (
        .sm_i         (config_i.sm),
        .cycle_i,
        .valid_i      (issue[port]),
        .instruction_i(instructions[port]),
        .shared_alu_i (issue[1] && shared_alu[port]),
        .warp_i       (picked),
        .path_i       (picked_path),
        .pc_i         (pc + pc_t'(port)),
        .context_i    (warp_context),
        .active_i     (active),
        .predicates_i (predicates),
        .constants_i  (constant_data_i),
        .operation_o  (issuing[port]),
        .scalar_o     (scalars[port])
    );
  end

  operand_collector #(.Warps(Warps)) u_operand_collector (
      .clk_i,
      .rst_ni,
      .launch_i         (launch),
      .launch_warp_i    (launch_warp),
      .launch_thread_ids_i,
      .end_run_i        (command_i.operation == ContextRelease),
      .issue_i          (issue),
      .instruction_i    (instructions),
      .operation_i      (issuing),
      .scalar_i         (scalars),
      .busy_o           (collector_busy),
      .read_base_o      (read_base),
      .read_register_o  (read_register),
      .read_data_i      (read_data),
      .dispatch_o       (dispatch),
      .operation_o      (operations),
      .first_operands_o (first_operands),
      .second_operands_o(second_operands)
  );

  register_file #(.Warps(Warps), .Registers(Registers)) u_register_file (
      .clk_i,
      .launch_i       (launch),
      .launch_warp_i  (launch_warp),
      .command_i,
      .restored_i,
      .saved_o        (saved_registers),
      .read_base_i    (read_base),
      .read_register_i(read_register),
      .read_data_o    (read_data),
      .picked_i       (picked),
      .predicates_o   (predicates),
      .result_i       (results_o),
      .values_i       (values)
  );

  // ---- Execution -------------------------------------------------------------------------------

  localparam unit_e Units[4] = '{UnitAlu, UnitFp64, UnitSfu, UnitShuffle};
  localparam int UnitLanes[4] = '{AluLanes, Fp64Lanes, SfuLanes, SfuLanes};
  localparam int UnitPorts[4] = '{PortAlu, PortFp64, PortSfu, PortShuffle};

  logic [3:0][7:0] latencies;
  assign latencies = {
    config_i.shuffle_latency, config_i.sfu_latency, config_i.fp64_latency, config_i.alu_latency
  };

  for (genvar unit = 0; unit < 4; unit++) begin : g_unit
    execution_unit #(.Unit(Units[unit]), .Lanes(UnitLanes[unit])) u_execution_unit (
        .clk_i,
        .rst_ni,
        .latency_i        (latencies[unit]),
        .dispatch_i       (dispatch),
        .operation_i      (operations),
        .first_operands_i (first_operands),
        .second_operands_i(second_operands),
        .result_o         (results_o[UnitPorts[unit]]),
        .values_o         (values[UnitPorts[unit]])
    );
  end

  logic arrives;
  arrival_t arrival;

  divergence #(.Warps(Warps)) u_divergence (
      .clk_i,
      .rst_ni,
      .launch_i         (launch),
      .launch_warp_i    (launch_warp),
      .launch_lanes_i   (launch_i.lanes),
      .command_i,
      .restored_i,
      .saved_o          (saved_paths),
      .picked_i         (picked),
      .picked_path_i    (picked_path),
      .active_o         (active),
      .control_issued_i (issues_to(UnitControl)),
      .resolving_o      (resolving_paths),
      .dispatch_i       (dispatch),
      .operation_i      (operations),
      .first_operands_i (first_operands),
      .second_operands_i(second_operands),
      .warp_o           (resolved_warp),
      .exits_o          (exits),
      .sticks_o         (sticks),
      .splits_o         (splits),
      .pauses_o         (pauses),
      .path_o           (resolved_path),
      .jumps_o          (jumps),
      .pc_o             (jump_pc),
      .inherits_o       (inherits),
      .arrives_o        (arrives),
      .arrival_o        (arrival)
  );

  assign events_o = '{arrives, resolved_warp, arrival, retires, retiring};

  always_comb begin
    saved_o = '0;
    if (saves(command_i, PartStatus)) begin
      saved_o[1:0] = {32'(saved_pc), 32'(resident_o[int'(command_i.warp)])};
    end else if (command_i.operation == ContextRead) begin
      saved_o = saved_registers | saved_paths;
    end
  end

  logic [1:0] leaves;
  always_comb begin
    for (int port = 0; port < 2; port++) begin
      leaves[port] = dispatch[port] &&
          (operations[port].unit == UnitMemory || operations[port].shared_alu);
    end
  end
  assign outbound_o = leaves != '0;
  assign outbound_operation_o = operations[leaves[1]];
  assign outbound_operands_o = leaves[1] ? second_operands : first_operands;

  // ---- Writeback -------------------------------------------------------------------------------

  result_t shared_alu_result, memory_low, memory_high;

  always_comb begin
    shared_alu_result = shared_alu_result_i;
    shared_alu_result.valid = is_mine(shared_alu_result_i.valid, shared_alu_result_i.tag.scheduler);
    memory_low = memory_result_i;
    memory_low.valid = is_mine(memory_result_i.valid, memory_result_i.tag.scheduler);
    memory_high = memory_low;
    memory_high.valid = memory_low.valid && memory_low.tag.destination.width == 4;
    memory_high.tag.destination.number = memory_low.tag.destination.number + 8'd2;
  end

  assign results_o[PortSharedAlu] = shared_alu_result;
  assign results_o[PortMemoryLow] = memory_low;
  assign results_o[PortMemoryHigh] = memory_high;
  assign values[PortSharedAlu] = shared_alu_values_i;
  assign values[PortMemoryHigh:PortMemoryLow] = memory_values_i;

  // An arithmetic result is released as it is written. A load is written pass by pass, and the
  // load/store unit releases it later.
  always_comb begin
    for (int port = 0; port < ExecutionPorts; port++) begin
      releases[port] = '{results_o[port].valid, results_o[port].tag};
    end
    for (int delay = 0; delay < MemoryDelays; delay++) begin
      automatic release_t load = memory_release_i[delay];
      releases[ExecutionPorts+delay] = '{is_mine(load.valid, load.tag.scheduler), load.tag};
    end
  end

  assign issue_o = '{
          count: 2'(issue[0]) + 2'(issue[1]),
          stall: stall,
          constant: !constant_read_o ? LookupNone : constant_hit_i ? LookupHit : LookupMiss,
          warp: shown,
          path: turn[int'(shown)],
          pc: shown_pc,
          lanes: {issuing[1].lanes, issuing[0].lanes},
          words: {second.word, first.word}
      };

  always_ff @(posedge clk_i) begin
    if (rst_ni) one_instruction_leaves: assert (leaves != 2'b11);
  end
endmodule
