// One lane's FP32 datapath: a fused multiply-add, which also adds and multiplies, and a comparator.
package fp32_pkg;
  import isa_pkg::*;
  import bits_pkg::*;
  import float_pkg::*;

  localparam logic [31:0] One = 32'h3f80_0000;
  localparam logic [31:0] Infinity = 32'h7f80_0000;
  localparam logic [31:0] Nan = 32'h7fff_ffff;

  function automatic logic [31:0] modify(logic [31:0] x, logic flush, logic magnitude,
                                         logic negate);
    return {(x[31] & ~magnitude) ^ negate, flush && x[30:23] == '0 ? 31'd0 : x[30:0]};
  endfunction

  // The 48-bit product and the addend meet near the top of a 64-bit adder. The one with the lower
  // exponent moves right, and whatever falls off is remembered in its last bit. By then it is too
  // small to cancel the other, so that bit stays far below the rounding position.
  function automatic logic [31:0] fma(logic [31:0] a, logic [31:0] b, logic [31:0] c,
                                      round_e round);
    localparam int ProductShift = 14, AddendShift = 37;
    logic subtract = a[31] ^ b[31] ^ c[31];
    logic is_nan, is_infinite, product_leads, negative;
    logic [63:0] a_significand, b_significand, product, addend, leader, follower, aligned, sum;
    int a_exponent, b_exponent, exponent, distance;
    logic [5:0] shift;

    unpack(Single, 64'(a[30:0]), a_significand, a_exponent);
    unpack(Single, 64'(b[30:0]), b_significand, b_exponent);
    unpack(Single, 64'(c[30:0]), addend, exponent);
    product = (a_significand * b_significand) << ProductShift;
    addend <<= AddendShift;
    exponent -= AddendShift;

    distance = a_exponent + b_exponent - ProductShift - exponent;
    product_leads = distance > 0 && product != '0;
    leader = product_leads ? product : addend;
    follower = product_leads ? addend : product;
    exponent += product_leads ? distance : 0;
    distance = distance < 0 ? -distance : distance;
    shift = distance > 63 ? 6'd63 : 6'(distance);
    aligned = follower >> shift;
    aligned |= 64'(aligned << shift != follower);

    sum = leader + (aligned ^ {64{subtract}}) + 64'(subtract);
    negative = c[31] ^ (product_leads & subtract) ^ sum[63];
    if (sum == '0 && subtract) negative = round == RoundRM;
    sum = (sum ^ {64{sum[63]}}) + 64'(sum[63]);

    fma_exceptions(64'(Infinity), 64'(a[30:0]), 64'(b[30:0]), 64'(c[30:0]), subtract, is_nan,
                   is_infinite);
    fma = {negative, 31'(round_magnitude(Single, negative, sum, exponent, round))};
    if (is_infinite) fma = {c[30:0] == Infinity[30:0] ? c[31] : a[31] ^ b[31], Infinity[30:0]};
    if (is_nan) fma = Nan;
  endfunction

  function automatic void fp32_lane(opcode_e opcode, mods_t mods, logic [31:0] a, logic [31:0] b,
                                    logic [31:0] c, logic p, output logic [31:0] d,
                                    output logic pd);
    // Modifiers share bits, so each counts only in the instructions that have it.
    logic flush = mod_flush(mods);
    logic has_abs = opcode != OpFfma;
    logic has_negate_a = opcode != OpFsetp;
    logic has_negate_b = opcode inside {OpFadd, OpFmin, OpFmax};
    logic [31:0] x = modify(a, flush, has_abs & mod_abs_a(mods), has_negate_a & mod_negate_a(mods));
    logic [31:0] y = modify(b, flush, has_abs & mod_abs_b(mods), has_negate_b & mod_negate_b(mods));

    if (opcode inside {OpFadd, OpFmul, OpFfma}) begin
      // Adding a zero of its own sign leaves any product as it is.
      logic [31:0] addend = opcode == OpFadd ? y : {x[31] ^ y[31], 31'd0};
      if (opcode == OpFfma) addend = modify(c, flush, 1'b0, mod_negate_c(mods));
      d = modify(fma(x, opcode == OpFadd ? One : y, addend, mod_round(mods)), flush, 1'b0, 1'b0);
      // As unsigned numbers, NaNs and negatives are the floats above infinity.
      if (mod_saturate(mods)) d = d > Infinity ? '0 : d > One ? One : d;
      pd = 1'b0;
    end else begin
      outcome_t outcome;
      logic both_nan;
      float_t extreme;
      compare(Single, 64'(x), 64'(y), opcode == OpFmax, outcome, both_nan, extreme);
      d = 32'(both_nan ? 64'(Nan) : extreme);
      pd = combine(mod_logic(mods), holds(mod_float_compare(mods), outcome), p);
    end
  endfunction

endpackage
