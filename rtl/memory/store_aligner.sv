// Places the data of a store or an atomic where its lanes address it. Where lanes store to the same
// bytes, the highest wins.
module store_aligner
  import sm_pkg::*;
  import memory_pkg::*;
(
    input logic       valid_i,
    input logic [4:0] bytes_i,
    input mask_t      lanes_i,
    input offsets_t   offsets_i,
    input operands_t  operands_i,

    output row_t     data_o,
    output enables_t enables_o
);
  always_comb begin
    automatic logic [3:0] element = bytes_i == 1 ? 4'b0001 : bytes_i == 2 ? 4'b0011 : 4'b1111;
    automatic logic [5:0] column = '0;
    automatic logic [3:0] enables = '0;
    automatic logic [31:0] value = '0;
    data_o = '0;
    enables_o = '0;
    if (valid_i) begin
      for (int lane = 0; lane < WarpSize; lane++) begin
        if (lanes_i[lane]) begin
          column = offsets_i[lane][7:2];
          enables = element << offsets_i[lane][1:0];
          value = operands_i[SlotC][lane] << 8 * offsets_i[lane][1:0];
          data_o[column] = (data_o[column] & ~byte_bits(enables)) | (value & byte_bits(enables));
          enables_o[column] |= enables;
          for (int word = 1; word < 4; word++) begin
            if (4 * word < bytes_i) begin
              data_o[column|6'(word)] = operands_i[slot_of_c(2'(word))][lane];
              enables_o[column|6'(word)] = '1;
            end
          end
        end
      end
    end
  end
endmodule
