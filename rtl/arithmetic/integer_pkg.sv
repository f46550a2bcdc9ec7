// The parts of one lane's integer datapath: adders, the multiplier, shifters and bit fields.
package integer_pkg;
  import isa_pkg::*;
  import bits_pkg::*;

  // Sums are 33 bits wide, with the carry out on top.
  typedef logic [32:0] sum_t;

  function automatic sum_t add(mods_t mods, logic [31:0] a, logic [31:0] b, logic carry);
    logic negate_a = mod_negate_a(mods);
    logic negate_b = mod_negate_b(mods);
    logic [31:0] x = a ^ {32{negate_a}};
    logic [31:0] y = b ^ {32{negate_b}};
    logic carry_in = mod_carry_in(mods) ? carry : negate_a | negate_b;
    add = 33'(x) + 33'(y) + 33'(carry_in);
    if (mod_saturate(mods)) begin
      if (x[31] == y[31] && add[31] != x[31]) add[31:0] = {x[31], {31{~x[31]}}};
    end
  endfunction

  // A word widened as signed or unsigned, as the instruction says.
  function automatic logic signed [63:0] extend(mods_t mods, logic [31:0] word);
    return {{32{word[31] & ~mod_unsigned(mods)}}, word};
  endfunction

  function automatic sum_t add_to_product(mods_t mods, logic [63:0] product, logic [31:0] c,
                                          logic carry);
    logic negate = mod_negate_c(mods);
    logic [31:0] half = mod_high(mods) ? product[63:32] : product[31:0];
    logic [31:0] addend = c ^ {32{negate}};
    logic carry_in = mod_carry_in(mods) ? carry : negate;
    return 33'(half) + 33'(addend) + 33'(carry_in);
  endfunction

  function automatic logic compare_integers(mods_t mods, logic [31:0] a, logic [31:0] b, logic p);
    logic less = extend(mods, a) < extend(mods, b);
    outcome_t outcome = '{unordered: 1'b0, greater: !less && a != b, equal: a == b, less: less};
    logic result = holds(float_compare_e'({1'b0, mod_int_compare(mods)}), outcome);
    logic combined = combine(mod_logic(mods), result, p);
    return !mod_chain(mods) ? combined : a == b ? p : result;
  endfunction

  // Any count from 64 up leaves only the fill.
  function automatic logic [63:0] shift_right(mods_t mods, logic [63:0] value, logic [31:0] count);
    logic [63:0] fill = {64{value[63] & ~mod_unsigned(mods)}};
    return count > 63 ? fill : ((value ^ fill) >> count[5:0]) ^ fill;
  endfunction

  function automatic logic [31:0] funnel_shift(mods_t mods, logic [63:0] pair, logic [31:0] b);
    logic [5:0] count = mod_wrap(mods) || b < 32 ? 6'(b[4:0]) : 6'd32;
    return 32'(pair >> (mod_right(mods) ? count : 6'd32 - count));
  endfunction

  function automatic logic [31:0] permute(logic [63:0] bytes, logic [15:0] selectors);
    permute = '0;
    for (int i = 0; i < 4; i++) begin
      logic [7:0] picked = bytes[8*selectors[4*i+:3]+:8];
      permute[8*i+:8] = selectors[4*i+3] ? {8{picked[7]}} : picked;
    end
  endfunction

  function automatic logic [31:0] low_ones(logic [7:0] length);
    return ~(32'hffff_ffff << length);
  endfunction

  // The low bits of a value as a field, with its top bit as the sign.
  function automatic logic [31:0] extend_field(mods_t mods, logic [31:0] value, logic [7:0] length);
    logic [31:0] mask = low_ones(length);
    logic negative = (value & mask) > mask >> 1 && !mod_unsigned(mods);
    return negative ? value | ~mask : value & mask;
  endfunction

  function automatic logic [31:0] insert_field(logic [31:0] field, logic [31:0] into,
                                               logic [7:0] position, logic [7:0] length);
    logic [31:0] mask = low_ones(length) << position;
    return (into & ~mask) | ((field << position) & mask);
  endfunction

  // Bit i is set where bit `level` of i is clear: the lower of each pair of 2^level-bit groups.
  function automatic logic [31:0] lower_groups(int level);
    return 32'hffff_ffff / ((32'd1 << (1 << level)) + 1);
  endfunction

  // An adder tree: pairs of bits, then pairs of those sums, and so on.
  function automatic logic [31:0] count_ones(logic [31:0] word);
    count_ones = word;
    for (int level = 0; level < 5; level++) begin
      logic [31:0] lower = lower_groups(level);
      count_ones = (count_ones & lower) + ((count_ones >> (1 << level)) & lower);
    end
  endfunction

  function automatic logic [31:0] find_leading(mods_t mods, logic [31:0] word);
    logic [31:0] bits = word[31] && !mod_unsigned(mods) ? ~word : word;
    logic [31:0] zeros = 32'(leading_zeros({bits, 32'd0}));
    return bits == '0 ? '1 : mod_from_top(mods) ? zeros : 31 - zeros;
  endfunction

endpackage
