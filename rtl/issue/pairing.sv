// The dual-dispatch rules: may an instruction issue together with the one before it?
module pairing
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter bit SharedAlu = 1'b1,
    parameter bit Seat      = 1'b0   // The two schedulers that share an ALU take turns at it.
) (
    input  logic       valid_i,
    input  logic [2:0] cycle_i,
    input  decoded_t   first_i,
    input  decoded_t   second_i,
    output logic       pairs_o,
    output logic [1:0] shared_alu_o  // Which of the two, if either, goes to the shared ALU.
);
  usage_t first, second;
  assign first  = first_i.usage;
  assign second = second_i.usage;

  function automatic logic classes_pair();
    if (first.unit == UnitControl) return 1'b0;
    if (first_i.pairing == PairingAlone || second_i.pairing == PairingAlone) return 1'b0;
    if (first_i.pairing == second_i.pairing && first_i.pairing != PairingFree) return 1'b0;
    return first.unit != second.unit || first.unit == UnitAlu;
  endfunction

  // The second neither reads nor writes what the first writes.
  function automatic logic independent();
    destination_t d = first.destination;
    logic clash = d.predicate != TruePredicate && second.flags[d.predicate];
    for (int slot = 0; slot < Slots; slot++) clash |= covers(d, second.sources[slot]);
    if (d.width != 0 && second.destination.width != 0) begin
      clash |= covers(d, second.destination.number) || covers(second.destination, d.number);
    end
    return !clash;
  endfunction

  // A scheduler reads 16 bytes of constants a cycle.
  function automatic logic constants_pair();
    return !first_i.uses_constant || !second_i.uses_constant ||
        (first_i.bank == second_i.bank && first_i.immediate[15:4] == second_i.immediate[15:4]);
  endfunction

  // The collector must have read every source by the time of dispatch.
  function automatic logic banks_pair();
    register_t [2*Slots-1:0] sources = {second.sources, first.sources};
    logic [RegisterBanks-1:0][3:0] reads = '0;
    logic fits = 1'b1;
    for (int slot = 0; slot < 2 * Slots; slot++) begin
      if (sources[slot] != ZeroRegister) reads += 16'd1 << 4 * register_bank(sources[slot]);
    end
    for (int bank = 0; bank < RegisterBanks; bank++) fits &= reads[bank] < 4'(DispatchDelay);
    return fits;
  endfunction

  function automatic logic has_turn(logic [2:0] period);
    return SharedAlu && period != 0 && (cycle_i & (period - 1'b1)) == 3'(Seat);
  endfunction

  always_comb begin
    pairs_o = 1'b0;
    shared_alu_o = '0;
    if (valid_i) begin
      if (classes_pair()) pairs_o = independent() && constants_pair() && banks_pair();
      if (first.unit == UnitAlu && second.unit == UnitAlu) begin
        if (has_turn(second_i.shared_period)) shared_alu_o = 2'b10;
        else if (has_turn(first_i.shared_period)) shared_alu_o = 2'b01;
        else pairs_o = 1'b0;
      end
    end
  end
endmodule
