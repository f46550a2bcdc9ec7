// A group of arithmetic lanes: FP32/integer, FP64, special-function or shuffle.
//
// With fewer than 32 lanes it takes a warp in several passes, one a cycle. A lane's arithmetic is
// one block of logic (rtl/arithmetic/), and a delay line makes up the rest of the latency; a real
// chip would spread that logic over those cycles.
module execution_unit
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter unit_e Unit   = UnitAlu,
    parameter bit    Shared = 1'b0,     // This is the ALU that two schedulers share.
    parameter int    Lanes  = 32
) (
    input logic       clk_i,
    input logic       rst_ni,
    input logic [7:0] latency_i,  // From issue to the issue of a dependent instruction.

    // Two instructions pass by, and the unit takes the one that is meant for it.
    input logic [1:0] dispatch_i,
    input operation_t operation_i      [2],
    input operands_t  first_operands_i,
    input operands_t  second_operands_i,

    output result_t result_o,
    output pair_t   values_o
);
  localparam int Passes = WarpSize / Lanes;

  logic [1:0] takes;
  logic busy_q, last_pass;
  logic [3:0] pass_q;
  operation_t operation_q;
  operands_t operands_q;

  always_comb begin
    for (int port = 0; port < 2; port++) begin
      takes[port] = dispatch_i[port] && operation_i[port].unit == Unit &&
          operation_i[port].shared_alu == Shared;
    end
  end

  assign last_pass = busy_q && pass_q == 4'(Passes - 1);

  always_ff @(posedge clk_i) begin
    if (last_pass) busy_q <= 1'b0;
    if (busy_q && !last_pass) pass_q <= pass_q + 1'b1;
    if (takes != '0) begin
      busy_q <= 1'b1;
      pass_q <= '0;
      operation_q <= operation_i[takes[1]];
      if (takes[0]) operands_q <= first_operands_i;
      else operands_q <= second_operands_i;
    end
    if (!rst_ni) busy_q <= 1'b0;
  end

  // Results lie still in a ring until the last cycle of their latency, when they are written.
  localparam int Depth = 32;
  pair_t values_q[Depth];
  mask_t predicates_q[Depth];
  logic [$clog2(Depth)-1:0] newest_q, oldest_q;

  always_ff @(posedge clk_i) begin
    if (busy_q) begin
      automatic opcode_e opcode = operation_q.opcode;
      automatic mods_t mods = operation_q.mods;
      automatic mask_t active = operation_q.lanes, p = operation_q.p, q = operation_q.q;
      automatic logic [63:0] a, b, c, d;
      automatic logic [4:0] lane, source;
      automatic logic pd = 1'b0;
      automatic pair_t values = Passes > 1 ? values_q[newest_q] : '0;
      automatic mask_t predicate = Passes > 1 ? predicates_q[newest_q] : '0;
      for (int i = 0; i < Lanes; i++) begin
        lane = 5'(int'(pass_q) * Lanes + i);
        if (active[lane]) begin
          a = {operands_q[SlotA+1][lane], operands_q[SlotA][lane]};
          b = {operands_q[SlotB+1][lane], operands_q[SlotB][lane]};
          c = {operands_q[SlotC+1][lane], operands_q[SlotC][lane]};
          if (Unit == UnitAlu) begin
            alu_pkg::alu_lane(opcode, mods, a, b, c, p[lane], q[lane], lane, active, active & p, d,
                              pd);
          end else if (Unit == UnitFp64) begin
            fp64_pkg::fp64_lane(opcode, mods, a, b, c, p[lane], d, pd);
          end else if (Unit == UnitSfu) begin
            sfu_pkg::sfu_lane(opcode, mods, a, d);
          end else begin
            shuffle_pkg::shuffle_source(mods, lane, b[31:0], c[31:0], source, pd);
            d = active[source] ? 64'(operands_q[SlotA][source]) : '0;
          end
          values[0][lane] = d[31:0];
          values[1][lane] = d[63:32];
          predicate[lane] = pd;
        end
      end
      values_q[newest_q] <= values;
      predicates_q[newest_q] <= predicate;
    end
  end

  typedef struct packed {
    tag_t  tag;
    mask_t lanes;
  } finished_t;

  finished_t finished;
  logic writes;

  delay_line #(
      .item_t(finished_t),
      .Depth (Depth)
  ) u_results (
      .clk_i,
      .rst_ni,
      .delay_i(5'(latency_i - 8'(DispatchDelay + Passes + 1))),
      .valid_i(last_pass),
      .item_i ({operation_q.tag, operation_q.lanes}),
      .valid_o(writes),
      .item_o (finished)
  );

  assign result_o = '{writes, finished.tag, finished.lanes, predicates_q[oldest_q]};
  assign values_o = values_q[oldest_q];

  always_ff @(posedge clk_i) begin
    if (last_pass) newest_q <= newest_q + 1'b1;
    if (writes) oldest_q <= oldest_q + 1'b1;
    if (!rst_ni) {newest_q, oldest_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && takes != '0) begin
      one_warp_at_a_time: assert (takes != 2'b11 && (!busy_q || last_pass));
    end
  end
endmodule
