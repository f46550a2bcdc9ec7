// Decides which register each bank reads in this cycle: that of its first pending slot. The read
// serves every pending slot that names the same register.
module bank_arbiter
  import sm_pkg::*;
(
    input  logic [2*Slots-1:0]            pending_i,
    input  register_t [2*Slots-1:0]       registers_i,
    output register_t [RegisterBanks-1:0] read_o,
    output logic [2*Slots-1:0]            served_o
);
  always_comb begin
    automatic logic [RegisterBanks-1:0] taken = '0;
    automatic logic [1:0] bank = '0;
    read_o   = '0;
    served_o = '0;
    if (pending_i != '0) begin
      for (int slot = 0; slot < 2 * Slots; slot++) begin
        if (pending_i[slot]) begin
          bank = register_bank(registers_i[slot]);
          if (!taken[bank]) read_o[bank] = registers_i[slot];
          taken[bank] = 1'b1;
          served_o[slot] = read_o[bank] == registers_i[slot];
        end
      end
    end
  end
endmodule
