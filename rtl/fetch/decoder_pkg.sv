// The decoder. arch/instruction.h draws the instruction word, and isa_pkg has each opcode's row.
package decoder_pkg;
  import isa_pkg::*;
  import sm_pkg::*;

  // What B's field holds. In FormConstantC it holds operand C, and register B moves to C's field.
  typedef enum logic [1:0] {FormRegister, FormImmediate, FormConstantB, FormConstantC} form_e;

  typedef struct packed {
    logic [5:0]  low_mods;
    register_t   c;
    logic [19:0] b;
    form_e       form;
    register_t   a;
    register_t   d;
    logic [3:0]  guard;
    logic [7:0]  opcode;
  } word_t;

  function automatic predicate_t to_predicate(logic present, logic [3:0] field);
    return present ? '{field[3], 4'(field[2:0])} : '{1'b0, TruePredicate};
  endfunction

  function automatic register_t nth_register(register_t first, int index);
    return first == ZeroRegister ? ZeroRegister : first + 8'(index);
  endfunction

  function automatic decoded_t decode(word_t word);
    opcode_info_t row = opcode_info(word.opcode);
    mods_t mods = {word.c, word.low_mods} & row.mod_mask;
    form_e form = row.b_width != 0 ? word.form : FormRegister;
    register_t b = form == FormRegister ? word.b[7:0] :
        form == FormConstantC ? word.c : ZeroRegister;
    register_t c = form == FormConstantC ? ZeroRegister : word.c;
    destination_t destination;
    decoded_t out = '0;

    out.word = word;
    out.opcode = row.opcode;
    out.mods = mods;
    out.pairing = row.pairing;
    out.shared_period = row.shared_period;
    out.space = row.space;
    out.action = row.action;
    out.polls = row.opcode == OpYield || row.action == ActionLoadLock;
    out.usage.unit = row.unit;
    out.usage.throttle = row.throttle;
    out.usage.global_store = row.space == SpaceGlobal && row.action == ActionStore;
    out.usage.far_load = row.space inside {SpaceGlobal, SpaceLocal} && row.action == ActionLoad;

    // Register sources.
    out.usage.sources = {Slots{ZeroRegister}};
    for (int i = 0; i < 2; i++) begin
      if (i < row.a_width) out.usage.sources[SlotA+i] = nth_register(word.a, i);
      if (i < row.b_width) out.usage.sources[SlotB+i] = nth_register(b, i);
      if (i < row.c_width) out.usage.sources[SlotC+i] = nth_register(c, i);
      if (row.c_width == 4) out.usage.sources[SlotB+i] = nth_register(c, 2 + i);
      out.slots_used[SlotA+i] = i < row.a_width;
      out.slots_used[SlotB+i] = i < row.b_width || row.c_width == 4;
      out.slots_used[SlotC+i] = i < row.c_width;
    end

    // Sources that all lanes share.
    out.uses_constant = form inside {FormConstantB, FormConstantC};
    out.double_b = row.b_width == 2;
    out.bank = word.b[17:16];
    if (form inside {FormImmediate, FormConstantB}) out.slots_scalar[SlotB+:2] = 2'b11;
    if (form == FormConstantC) out.slots_scalar[SlotC+:2] = 2'b11;
    if (row.opcode inside {OpMov32i, OpLepc, OpS2r}) begin
      out.slots_used[SlotB]   = 1'b1;
      out.slots_scalar[SlotB] = 1'b1;
    end
    if (row.has_long) out.immediate = word[61:30];
    else if (out.uses_constant || row.space == SpaceConstant) out.immediate = 32'(word.b[15:0]);
    else if (row.float_b) out.immediate = {word.b, 12'b0};
    else out.immediate = 32'(signed'(word.b));

    // Predicates.
    out.guard = to_predicate(1'b1, word.guard);
    out.p = to_predicate(row.has_p, word.c[7:4]);
    out.q = to_predicate(row.has_q, word.a[3:0]);
    if (row.has_carry_in && mod_carry_in(mods)) out.p = '{1'b0, Carry};

    // Results.
    destination.number = word.d;
    destination.width = word.d == ZeroRegister ? '0 : row.d_width;
    destination.fence = row.action == ActionFence;
    if (row.has_pd) destination.predicate = 4'(word.d[2:0]);
    else if (row.has_px) destination.predicate = 4'(word.low_mods[5:3]);
    else if (row.has_carry_out && mod_carry_out(mods)) destination.predicate = Carry;
    else destination.predicate = TruePredicate;
    out.usage.destination = destination;

    // Every instruction waits for a fence, whose flag is PT's.
    out.usage.flags = 9'd1 << TruePredicate | 9'd1 << out.guard.index | 9'd1 << out.p.index |
                      9'd1 << out.q.index | 9'd1 << destination.predicate;

    out.bytes = {row.d_width != 0 ? row.d_width : row.c_width, 2'b00};
    if (row.has_subword && mod_subword(mods) inside {SubwordU8, SubwordS8}) out.bytes = 1;
    if (row.has_subword && mod_subword(mods) inside {SubwordU16, SubwordS16}) out.bytes = 2;
    return out;
  endfunction

endpackage
