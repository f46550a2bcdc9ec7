// The load/store unit, with shared memory, L1 and the read-only cache.
//
// It does one thing a cycle. If a reply has come, it writes that to the registers. Otherwise it
// makes one pass of the instruction at the head of its queue, serving the lanes that can go
// together. With a request buffer, some passes wait in that on their way to L1.
module load_store_unit
  import isa_pkg::*;
  import sm_pkg::*;
  import memory_pkg::*;
#(
    parameter int Schedulers = 4,
    parameter int Warps      = 64
) (
    input logic        clk_i,
    input logic        rst_ni,
    input config_t     config_i,
    input grid_start_t grid_start_i,

    // The context port.
    input  command_t         command_i,
    input  lanes_t           restored_i,
    output lanes_t           saved_o,
    output logic             flushing_o,
    output logic [3:0][31:0] lock_holders_o,

    input  logic       head_valid_i,
    input  operation_t head_i,
    input  operands_t  operands_i,
    output logic       pop_o,
    output logic [7:0] replay_cycles_o,

    output logic         constant_read_o,
    output logic [63:0]  constant_address_o,
    input  logic         constant_hit_i,
    input  logic [127:0] constant_data_i,

    input  logic     may_send_i,
    output request_t request_o,
    output line_t    request_data_o,

    // If another miss register waits for the same line, the reply comes again with that tag.
    input  logic       reply_valid_i,
    input  logic [7:0] reply_tag_i,
    input  line_t      reply_data_i,
    output logic       reply_again_o,
    output miss_tag_t  reply_next_o,

    output result_t  result_o,
    output quad_t    values_o,
    output release_t release_o[MemoryDelays],

    // The scheduling policies.
    output policy_pkg::line_request_t line_request_o,
    input  logic                      bypasses_i,
    output policy_pkg::outcome_t      outcome_o,

    // The probe.
    output memory_event_e event_o,
    output tag_t          event_tag_o,
    output logic          buffered_o,
    output logic          access_o,
    output pair_t         access_addresses_o
);
  logic [5:0] shared_kb_q;
  logic wide_banks_q, new_split;

  assign new_split = grid_start_i.valid && grid_start_i.shared_kb != shared_kb_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      shared_kb_q  <= 6'd48;
      wide_banks_q <= 1'b0;
    end else if (grid_start_i.valid) begin
      shared_kb_q  <= grid_start_i.shared_kb;
      wide_banks_q <= grid_start_i.wide_banks;
    end
  end

  // ---- Which lanes go together -----------------------------------------------------------------

  mask_t pending_q, pending, line_lanes, shared_lanes, lanes;
  logic started_q, rested, free, looking, addressing, shared, fence, stores;
  pair_t addresses;
  offsets_t offsets;
  logic [63:0] address;
  logic [3:0] sectors;
  logic [Columns-1:0][7:0] shared_rows;

  assign free = !reply_valid_i && !flushing_o && rested;
  assign looking = head_valid_i && (free || config_i.mrpb_entries != 0);
  assign pending = started_q ? pending_q : head_i.lanes;
  assign shared = head_i.space == SpaceShared;
  assign fence = head_i.action == ActionFence;
  assign stores = !(head_i.action inside {ActionLoad, ActionLoadLock, ActionFence});
  assign addressing = looking && pending != '0 && !fence;
  assign access_o = addressing && !started_q;

  address_unit u_address_unit (
      .valid_i    (addressing),
      .operation_i(head_i),
      .operands_i,
      .lanes_i    (pending),
      .in_space_o (access_addresses_o),
      .addresses_o(addresses),
      .offsets_o  (offsets)
  );

  coalescer u_coalescer (
      .valid_i    (addressing && !shared),
      .strict_i   (config_i.strict_coalescing),
      .space_i    (head_i.space),
      .action_i   (head_i.action),
      .bytes_i    (head_i.bytes),
      .active_i   (head_i.lanes),
      .pending_i  (pending),
      .addresses_i(addresses),
      .lanes_o    (line_lanes),
      .address_o  (address),
      .sectors_o  (sectors)
  );

  shared_conflicts u_shared_conflicts (
      .valid_i     (addressing && shared),
      .row_shift_i (config_i.shared_row_shift),
      .wide_banks_i(wide_banks_q),
      .bytes_i     (head_i.bytes),
      .pending_i   (pending),
      .addresses_i (addresses[0]),
      .lanes_o     (shared_lanes),
      .rows_o      (shared_rows)
  );

  assign lanes = fence ? pending : shared ? shared_lanes : line_lanes;

  // ---- Whose pass it is ------------------------------------------------------------------------

  logic loads, uses_l1, passing, draining, served, waits, has_leader;
  miss_tag_t free_tag, leader;
  buffered_t pass;

  // Nothing waits for a load into RZ, so it may outlive its block and must not reserve a line.
  assign loads = addressing && config_i.data_caches && head_i.action == ActionLoad &&
      head_i.tag.destination.width != 0;
  assign uses_l1 = loads && (head_i.space == SpaceLocal ||
      (head_i.space == SpaceGlobal && config_i.l1_global && mod_cache(head_i.mods) == CacheCA));

  pass_source #(.Schedulers(Schedulers), .Warps(Warps)) u_pass_source (
      .clk_i,
      .rst_ni,
      .entries_i   (config_i.mrpb_entries),
      .free_i      (free),
      .looking_i   (looking),
      .head_i,
      .uses_l1_i   (uses_l1),
      .line_i      (address[63:7]),
      .sectors_i   (sectors),
      .pending_i   (pending),
      .lanes_i     (lanes),
      .offsets_i   (offsets),
      .buffered_o,
      .pop_i       (pop_o),
      .passing_o   (passing),
      .draining_o  (draining),
      .pass_o      (pass),
      .has_leader_o(has_leader),
      .leader_o    (leader),
      .served_i    (served),
      .missed_i    (waits),
      .miss_i      (free_tag)
  );

  assign constant_read_o = passing && addressing && head_i.space == SpaceConstant;
  assign constant_address_o = address;

  // ---- What the pass does ----------------------------------------------------------------------

  logic read_only, to_l1, sends, misses_full, filling;
  lookup_t l1_lookup, readonly_lookup, lookup;
  memory_event_e pass_event;
  tag_update_e update;
  request_e request_kind;
  miss_t fill;

  assign read_only =
      passing && loads && head_i.space == SpaceGlobal && mod_cache(head_i.mods) == CacheNC;
  assign to_l1 = draining || (passing && uses_l1);
  assign lookup = read_only ? readonly_lookup : l1_lookup;
  assign filling = reply_valid_i && reply_tag_i < 8'(MissRegisters);
  assign served = !(pass_event inside {EventNone, EventWriteBack});
  assign event_o = filling ? EventFill : pass_event;
  assign event_tag_o = filling ? fill.load.tag : flushing_o ? '0 : pass.load.tag;

  always_comb begin
    automatic tag_t tag = pass.load.tag;
    line_request_o = '0;
    if (to_l1) begin
      line_request_o = '{1'b1, {tag.scheduler, tag.warp}, tag.pc, pass.line, pass.load.lanes,
                         pass.load.lanes == pass.remaining};
    end
  end

  always_comb begin
    outcome_o = '0;
    if (event_o != EventNone) begin
      outcome_o.looked_up = pass_event inside {EventL1Hit, EventL1Miss};
      outcome_o.found = l1_lookup.hit;
      outcome_o.evicts = to_l1 && update == TagReserve && l1_lookup.victim_valid;
      outcome_o.victim = l1_lookup.victim_line;
      outcome_o.owner = l1_lookup.owner;
      outcome_o.missed = waits;
      outcome_o.filled = filling;
      outcome_o.id = {event_tag_o.scheduler, event_tag_o.warp};
    end
  end

  // A flush takes the place of passes until no line is dirty, and then drops them all.
  logic flushes, flushed;
  assign flushes = flushing_o && !reply_valid_i;
  assign flushed = flushes && !l1_lookup.victim_dirty;

  always_ff @(posedge clk_i) begin
    flushing_o <= rst_ni && (command_i.operation == ContextFlush || (flushing_o && !flushed));
  end

  cache_tags u_l1_tags (
      .clk_i,
      .clear_i     (!rst_ni || new_split),
      .drop_clean_i(grid_start_i.valid || pass_event == EventFence || flushed),
      .ways_i      (4'(16 - int'(shared_kb_q) / 4)),
      .flush_i     (flushes),
      .lookup_i    (draining || (passing && addressing && !shared && !read_only)),
      .line_i      (pass.line),
      .lookup_o    (l1_lookup),
      .update_i    (read_only ? TagKeep : update),
      .miss_i      (free_tag),
      .owner_i     (line_request_o.id),
      .fill_i      (filling && fill.fills == FillsL1),
      .fill_line_i (fill.line)
  );

  cache_tags u_readonly_tags (
      .clk_i,
      .clear_i     (!rst_ni),
      .drop_clean_i(grid_start_i.valid),
      .ways_i      (4'd12),
      .flush_i     (1'b0),
      .lookup_i    (read_only),
      .line_i      (address[63:7]),
      .lookup_o    (readonly_lookup),
      .update_i    (read_only ? update : TagKeep),
      .miss_i      (free_tag),
      .owner_i     ('0),
      .fill_i      (filling && fill.fills == FillsReadOnly),
      .fill_line_i (fill.line)
  );

  pass_control u_pass_control (
      .evict_i    (flushes && !flushed && may_send_i),
      .passing_i  (passing),
      .draining_i (draining),
      .operation_i(head_i),
      .pending_i  (pending),
      .cached_i   (to_l1 || read_only),
      .read_only_i(read_only),
      .lookup_i   (lookup),
      .goes_around_i (to_l1 && bypasses_i),
      .must_reserve_i(!read_only && !config_i.l1_bypass),
      .constant_hit_i,
      .may_miss_i (may_send_i && !misses_full),
      .event_o    (pass_event),
      .update_o   (update),
      .sends_o    (sends),
      .request_o  (request_kind),
      .waits_o    (waits)
  );

  mask_t left;  // After this cycle.
  assign left  = buffered_o || (passing && served) ? pending & ~lanes : pending;
  assign pop_o = (buffered_o || passing) && left == '0;

  always_ff @(posedge clk_i) begin
    if (looking) begin
      started_q <= 1'b1;
      pending_q <= left;
    end
    if (pop_o || !rst_ni) started_q <= 1'b0;
  end

  // ---- Data ------------------------------------------------------------------------------------

  logic shared_pass, hits, writes_array;
  row_t store_data, array_data;
  enables_t store_enables;
  mask_t locks_granted;

  assign shared_pass = pass_event inside {EventShared, EventSharedConflict};
  assign hits = (shared_pass && !stores) ||
      pass_event inside {EventConstant, EventL1Hit, EventReadOnlyHit};
  assign writes_array = (shared_pass && stores) || pass_event == EventLocalStore ||
      (filling && fill.fills == FillsL1);

  store_aligner u_store_aligner (
      .valid_i  (passing && served && stores),
      .bytes_i  (head_i.bytes),
      .lanes_i  (lanes),
      .offsets_i(offsets),
      .operands_i,
      .data_o   (store_data),
      .enables_o(store_enables)
  );

  data_array u_data_array (
      .clk_i,
      .shared_i    (shared_pass),
      .rows_i      (shared_rows),
      .line_i      (filling ? fill.line : l1_lookup.index),
      .read_i      ((shared_pass && !stores) || pass_event inside {EventL1Hit, EventWriteBack}),
      .read_data_o (array_data),
      .write_i     (writes_array),
      .write_data_i(filling ? row_t'(reply_data_i) : store_data),
      .enables_i   (filling ? enables_t'({128{1'b1}}) : store_enables),
      .command_i,
      .restored_i,
      .saved_o
  );

  shared_locks u_shared_locks (
      .clk_i,
      .rst_ni,
      .lock_i     (shared_pass && head_i.action == ActionLoadLock),
      .unlock_i   (shared_pass && head_i.action == ActionStoreUnlock),
      .lanes_i    (lanes),
      .addresses_i(addresses[0]),
      .granted_o  (locks_granted),
      .warp_i     ({head_i.tag.scheduler, head_i.tag.warp}),
      .holders_o  (lock_holders_o)
  );

  pass_timing u_pass_timing (
      .clk_i,
      .rst_ni,
      .config_i,
      .event_i    (pass_event),
      .served_i   (left != pending),
      .last_i     (pop_o),
      .space_i    (head_i.space),
      .action_i   (head_i.action),
      .bytes_i    (head_i.bytes),
      .lost_lock_i(head_i.action == ActionLoadLock && locks_granted != lanes),
      .rested_o   (rested),
      .replay_cycles_o
  );

  // ---- Requests and replies --------------------------------------------------------------------

  always_comb begin
    automatic logic [4:0] first = lowest_bit(lanes);
    request_o = '0;
    if (sends) begin
      request_o.valid = 1'b1;
      request_o.kind = request_kind;
      request_o.wants_reply = waits;
      request_o.tag = 8'(free_tag);
      request_o.sectors = update inside {TagReserve, TagClean} ? '1 : pass.sectors;
      request_o.address = {update == TagClean ? lookup.victim_line : pass.line, 7'b0};
      request_o.byte_mask = update == TagClean ? '1 : store_enables[31:0];
      request_o.atomic = mod_atomic(head_i.mods);
      request_o.element_bytes = head_i.bytes;
      request_o.compare = head_i.bytes == 4 ? 64'(operands_i[slot_of_c(1)][first]) :
          {operands_i[slot_of_c(3)][first], operands_i[slot_of_c(2)][first]};
    end
  end
  assign request_data_o = update == TagClean ? array_data[31:0] : store_data[31:0];

  logic has_next, last_written;

  assign reply_again_o = filling && has_next;

  miss_registers u_miss_registers (
      .clk_i,
      .rst_ni,
      .full_o(misses_full),
      .free_o(free_tag),
      .allocate_i(waits),
      .miss_i('{
          leader: has_leader ? leader : free_tag,
          fills: update != TagReserve ? FillsNothing : read_only ? FillsReadOnly : FillsL1,
          line: lookup.index,
          load: pass.load
      }),
      .remaining_i(pass.remaining),
      .join_i(update == TagJoin),
      .join_after_i(lookup.last_miss),
      .fill_i(filling),
      .fill_tag_i(miss_tag_t'(reply_tag_i)),
      .fill_miss_o(fill),
      .has_next_o(has_next),
      .next_o(reply_next_o),
      .written_i(filling || (hits && has_leader)),
      .written_leader_i(filling ? fill.leader : leader),
      .written_lanes_i(filling ? fill.load.lanes : pass.load.lanes),
      .written_last_o(last_written)
  );

  logic completes;

  always_comb begin
    if (filling || (hits && has_leader)) completes = last_written;
    else completes = (hits && pass.load.lanes == pass.remaining) || pass_event == EventNoLanes;
  end

  load_return u_load_return (
      .clk_i,
      .rst_ni,
      .config_i,
      .event_i        (event_o),
      .writes_i       (filling || hits),
      .completes_i    (completes),
      .load_i         (filling ? fill.load : pass.load),
      .locks_granted_i(locks_granted),
      .array_data_i   (array_data),
      .reply_data_i,
      .constant_data_i,
      .readonly_fill_i(filling && fill.fills == FillsReadOnly),
      .readonly_line_i(filling ? fill.line : lookup.index),
      .result_o,
      .values_o,
      .release_o
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni && addressing) begin
      serves_the_lowest_pending_lane :
      assert (lanes[lowest_bit(pending)] && (lanes & ~pending) == '0);
    end
  end
endmodule
