// One lane of each arithmetic unit, called as the SM calls them.
module lane_bench
  import isa_pkg::*;
(
    input  logic           clk_i,
    input  unit_e          unit_i,
    input  opcode_e        opcode_i,
    input  mods_t          mods_i,
    input  logic    [63:0] a_i,
    input  logic    [63:0] b_i,
    input  logic    [63:0] c_i,
    input  logic           p_i,
    input  logic           q_i,
    input  logic    [ 4:0] lane_i,
    input  logic    [31:0] active_i,
    input  logic    [31:0] ballot_i,
    output logic    [63:0] d_o,       // For a shuffle, the source lane.
    output logic           pd_o
);

  always_ff @(posedge clk_i) begin
    logic [63:0] d;
    logic [4:0] source;
    logic pd;
    pd = 1'b0;
    if (unit_i == UnitAlu) begin
      alu_pkg::alu_lane(opcode_i, mods_i, a_i, b_i, c_i, p_i, q_i, lane_i, active_i, ballot_i,
                        d, pd);
    end else if (unit_i == UnitFp64) begin
      fp64_pkg::fp64_lane(opcode_i, mods_i, a_i, b_i, c_i, p_i, d, pd);
    end else if (unit_i == UnitSfu) begin
      sfu_pkg::sfu_lane(opcode_i, mods_i, a_i, d);
    end else begin
      shuffle_pkg::shuffle_source(mods_i, lane_i, b_i[31:0], c_i[31:0], source, pd);
      d = 64'(source);
    end
    d_o  <= d;
    pd_o <= pd;
  end

endmodule
