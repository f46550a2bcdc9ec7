// One scheduler's registers, in four banks, and its predicates.
//
// A bank reads one register a cycle. It has a write port for each unit, so results never conflict.
module register_file
  import sm_pkg::*;
#(
    parameter int Warps     = 16,
    parameter int Registers = 512  // Each is 32 lanes wide.
) (
    input logic clk_i,

    input logic  launch_i,
    input warp_t launch_warp_i,

    // The context port.
    input  command_t command_i,
    input  lanes_t   restored_i,
    output lanes_t   saved_o,

    input  register_base_t                read_base_i,
    input  register_t [RegisterBanks-1:0] read_register_i,
    output lanes_t                        read_data_o    [RegisterBanks],

    input  warp_t                  picked_i,
    output mask_t [Predicates-1:0] predicates_o,

    input result_t                result_i[WritePorts],
    input pair_t [WritePorts-1:0] values_i
);
  localparam int Rows = Registers / RegisterBanks;
  typedef logic [$clog2(Rows)-1:0] row_t;
  typedef logic [$clog2(Warps)-1:0] index_t;

  // Of every eight registers, a bank holds two.
  function automatic row_t row_of(register_base_t base, register_t number);
    register_base_t absolute = base + register_base_t'(number);
    return row_t'({absolute[$bits(absolute)-1:3], absolute[1]});
  endfunction

  function automatic lanes_t merge(lanes_t old_value, lanes_t new_value, mask_t lanes);
    lanes_t merged = new_value;
    if (lanes != '1) begin
      for (int lane = 0; lane < WarpSize; lane++) begin
        if (!lanes[lane]) merged[lane] = old_value[lane];
      end
    end
    return merged;
  endfunction

  // A warp's two paths may write different lanes of a register or predicate in the same cycle. The
  // later port's write is the one that lands, so it carries the lanes of that rival too. The two
  // memory ports come last, and serve one path.
  typedef struct packed {
    logic       exists;
    logic [2:0] port;
  } rival_t;

  rival_t [WritePorts-1:0][1:0] register_rivals;  // For the low and the high register.
  rival_t [WritePorts-1:0] predicate_rivals;

  always_comb begin
    automatic logic path_1_writes = 1'b0;
    automatic logic [2:0] later = '0, earlier = '0;
    automatic tag_t ours = '0, theirs = '0;
    register_rivals  = '0;
    predicate_rivals = '0;
    for (int port = 0; port < WritePorts; port++) begin
      path_1_writes |= result_i[port].valid && result_i[port].tag.path;
    end
    if (path_1_writes) begin
      for (int pair = 0; pair < WritePorts * ExecutionPorts; pair++) begin
        {later, earlier} = {3'(pair / ExecutionPorts), 3'(pair % ExecutionPorts)};
        {ours, theirs} = {result_i[later].tag, result_i[earlier].tag};
        if (earlier < later && result_i[earlier].valid && theirs.warp == ours.warp) begin
          for (int high = 0; high < 2; high++) begin
            if (covers(theirs.destination, ours.destination.number | register_t'(high))) begin
              register_rivals[later][high] = '{1'b1, earlier};
            end
          end
          if (theirs.destination.predicate == ours.destination.predicate) begin
            predicate_rivals[later] = '{1'b1, earlier};
          end
        end
      end
    end
  end

  row_t command_row;
  logic [1:0] command_bank;
  assign command_row  = row_of(command_i.index, '0);
  assign command_bank = register_bank(register_t'(command_i.index));

  for (genvar bank = 0; bank < RegisterBanks; bank++) begin : g_bank
    lanes_t rows_q[Rows];

    assign read_data_o[bank] = rows_q[row_of(read_base_i, read_register_i[bank])];

    always_ff @(posedge clk_i) begin
      if (restores(command_i, PartRegister) && command_bank == bank) begin
        rows_q[command_row] <= restored_i;
      end
      for (int port = 0; port < WritePorts; port++) begin
        if (result_i[port].valid) begin
          // An aligned pair has its low register in an even bank, and its high one in the next.
          automatic destination_t d = result_i[port].tag.destination;
          automatic logic high = d.width > 1 && bank % 2 == 1;
          automatic register_t number = d.number | register_t'(high);
          automatic row_t row = row_of(result_i[port].tag.register_base, number);
          if (d.width != 0 && register_bank(number) == bank) begin
            automatic rival_t rival = register_rivals[port][high];
            automatic mask_t lanes = result_i[port].lanes;
            automatic lanes_t value = merge(rows_q[row], values_i[port][high], lanes);
            if (rival.exists) begin
              automatic logic its_high = result_i[rival.port].tag.destination.number != number;
              value = merge(value, values_i[rival.port][its_high], result_i[rival.port].lanes);
            end
            rows_q[row] <= value;
          end
        end
      end
    end
  end

  mask_t [Predicates-1:0] predicates_q[Warps];

  assign predicates_o = predicates_q[index_t'(picked_i)];

  always_comb begin
    saved_o = '0;
    if (saves(command_i, PartPredicates)) begin
      saved_o[Predicates-1:0] = predicates_q[index_t'(command_i.warp)];
    end else if (saves(command_i, PartRegister)) begin
      unique case (command_bank)
        2'd0: saved_o = g_bank[0].rows_q[command_row];
        2'd1: saved_o = g_bank[1].rows_q[command_row];
        2'd2: saved_o = g_bank[2].rows_q[command_row];
        2'd3: saved_o = g_bank[3].rows_q[command_row];
      endcase
    end
  end

  always_ff @(posedge clk_i) begin
    for (int port = 0; port < WritePorts; port++) begin
      if (result_i[port].valid && result_i[port].tag.destination.predicate != TruePredicate) begin
        automatic index_t warp = index_t'(result_i[port].tag.warp);
        automatic logic [3:0] index = result_i[port].tag.destination.predicate;
        automatic mask_t lanes = result_i[port].lanes;
        automatic mask_t value = result_i[port].predicate & lanes;
        if (predicate_rivals[port].exists) begin
          automatic result_t rival = result_i[predicate_rivals[port].port];
          lanes |= rival.lanes;
          value |= rival.predicate & rival.lanes;
        end
        predicates_q[warp][index] <= (predicates_q[warp][index] & ~lanes) | value;
      end
    end
    if (restores(command_i, PartPredicates)) begin
      predicates_q[index_t'(command_i.warp)] <= restored_i[Predicates-1:0];
    end
    if (launch_i) predicates_q[index_t'(launch_warp_i)] <= '0;
  end

  always_ff @(posedge clk_i) begin
    for (int port = 0; port < WritePorts; port++) begin
      automatic tag_t tag = result_i[port].tag;
      if (result_i[port].valid && tag.destination.width != 0) begin
        assert (int'(tag.register_base) + int'(tag.destination.number) < Registers);
      end
    end
  end
endmodule
