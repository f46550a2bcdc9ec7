// Each lane's address: first within the instruction's space, then where that lies for the SM.
module address_unit
  import isa_pkg::*;
  import sm_pkg::*;
  import memory_pkg::*;
(
    input logic       valid_i,
    input operation_t operation_i,
    input operands_t  operands_i,
    input mask_t      lanes_i,

    // Low and high words.
    output pair_t    in_space_o,
    output pair_t    addresses_o,  // Aligned, with the base added.
    output offsets_t offsets_o     // In a row for shared memory, and otherwise in a line.
);
  always_comb begin
    automatic space_e space = operation_i.space;
    automatic logic [63:0] base = operation_i.base;
    automatic logic [63:0] offset = 64'(signed'(operation_i.immediate));
    automatic logic [63:0] alignment = ~(64'(operation_i.bytes) - 1);
    automatic logic [63:0] in_space = '0, address = '0;
    in_space_o  = '0;
    addresses_o = '0;
    offsets_o   = '0;
    if (valid_i) begin
      for (int lane = 0; lane < WarpSize; lane++) begin
        if (lanes_i[lane]) begin
          in_space = {operands_i[SlotA+1][lane], operands_i[SlotA][lane]} + offset;
          if (space == SpaceConstant) in_space = 64'(in_space[15:0]);
          else if (space != SpaceGlobal) in_space = 64'(in_space[31:0]);

          // The lanes' local memories are interleaved word by word, so that spills coalesce.
          address = in_space & alignment;
          if (space == SpaceLocal) address = 64'({address[31:2], 5'(lane), address[1:0]});
          address += base;

          in_space_o[0][lane] = in_space[31:0];
          in_space_o[1][lane] = in_space[63:32];
          addresses_o[0][lane] = address[31:0];
          addresses_o[1][lane] = address[63:32];
          offsets_o[lane] = {space == SpaceShared && address[7], address[6:0]};
        end
      end
    end
  end
endmodule
