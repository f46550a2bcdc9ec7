// One lane of the ALU: every FP32, integer, move and predicate instruction.
package alu_pkg;
  import isa_pkg::*;
  import bits_pkg::*;
  import fp32_pkg::fp32_lane;
  import integer_pkg::*;

  function automatic logic [31:0] special_register(special_e which, logic [31:0] thread_id,
                                                   logic [4:0] lane, logic [31:0] scalar);
    case (which)
      SpecialThreadX: special_register = 32'(thread_id[9:0]);
      SpecialThreadY: special_register = 32'(thread_id[19:10]);
      SpecialThreadZ: special_register = 32'(thread_id[31:20]);
      SpecialLane:    special_register = 32'(lane);
      default:        special_register = scalar;
    endcase
  endfunction

  function automatic logic vote(vote_e kind, logic [31:0] active, logic [31:0] ballot);
    return kind == VoteANY ? ballot != '0 : ballot == active || (kind != VoteALL && ballot == '0);
  endfunction

  // The upper word of a 32-bit operand is ignored, and that of a 32-bit result is arbitrary. In
  // IADD, ISCADD and IMAD, p is the carry flag and pd the carry out. MOV32I, LEPC and S2R get their
  // scalar in b; S2R also gets the packed thread id in a and the register's number in c.
  function automatic void alu_lane(opcode_e opcode, mods_t mods, logic [63:0] a, logic [63:0] b,
                                   logic [63:0] c, logic p, logic q, logic [4:0] lane,
                                   logic [31:0] active, logic [31:0] ballot, output logic [63:0] d,
                                   output logic pd);
    logic [31:0] x = a[31:0], y = b[31:0], z = c[31:0];
    logic [31:0] unused_upper_b = b[63:32];
    logic [31:0] word = '0, upper = '0;
    pd = 1'b0;

    // Instructions that share a large circuit are tested first, since Verilator would copy a case
    // item for each of its labels.
    if (opcode inside {OpFadd, OpFmul, OpFfma, OpFmin, OpFmax, OpFsetp}) begin
      fp32_lane(opcode, mods, x, y, z, p, word, pd);
    end else if (opcode inside {OpImad, OpImadWide}) begin
      logic [63:0] product = extend(mods, x) * extend(mods, y);
      if (opcode == OpImad) {pd, word} = add_to_product(mods, product, z, p);
      else {upper, word} = product + c;
    end else if (opcode inside {OpShr, OpShr64, OpBfe}) begin
      logic [63:0] value = opcode == OpShr64 ? a : extend(mods, x);
      {upper, word} = shift_right(mods, value, opcode == OpBfe ? 32'(y[7:0]) : y);
      if (opcode == OpBfe) word = extend_field(mods, word, y[15:8]);
    end else begin
      case (opcode)
        OpMov, OpMov32i, OpLepc: word = y;
        OpS2r: word = special_register(special_e'(z[$bits(special_e)-1:0]), x, lane, y);
        OpSel: word = p ? x : y;
        OpPsetp: pd = combine(mod_logic(mods), q, p);
        OpVote: {pd, word} = {vote(mod_vote(mods), active, ballot), ballot};
        OpIadd: {pd, word} = add(mods, x, y, p);
        OpIscadd: {pd, word} = {1'b0, x << mods[10:6]} + {1'b0, y};
        OpIabs: word = y[31] ? -y : y;
        OpImin, OpImax: word = (extend(mods, x) < extend(mods, y)) == (opcode == OpImin) ? x : y;
        OpLop: begin
          word = apply_logic(mod_logic(mods), x ^ {32{mod_invert_a(mods)}},
                             y ^ {32{mod_invert_b(mods)}});
        end
        OpIsetp: pd = compare_integers(mods, x, y, p);
        OpShl, OpShl64: {upper, word} = y > 63 ? '0 : a << y[5:0];
        OpShf: word = funnel_shift(mods, {z, x}, y);
        OpPrmt: word = permute({z, x}, y[15:0]);
        OpBfi: word = insert_field(x, z, y[7:0], y[15:8]);
        OpPopc: word = count_ones(y);
        OpFlo: word = find_leading(mods, y);
        OpBrev: word = {<<{y}};
        default: ;
      endcase
    end
    d = {upper, word};
  endfunction

endpackage
