// IEEE floats of any width: taking them apart, comparing them, and rounding.
//
// A float lies in the low bits of 64, with zeros above. Where the format is a constant, synthesis
// keeps only the wires that it needs.
package float_pkg;
  import isa_pkg::*;
  import bits_pkg::*;

  typedef logic [63:0] float_t;

  typedef struct packed {
    logic [5:0] exponent_bits;
    logic [5:0] fraction_bits;
  } format_t;

  localparam format_t Half = '{exponent_bits: 5, fraction_bits: 10};
  localparam format_t Single = '{exponent_bits: 8, fraction_bits: 23};
  localparam format_t Double = '{exponent_bits: 11, fraction_bits: 52};
  localparam format_t UpperDouble = '{exponent_bits: 11, fraction_bits: 20};

  localparam float_t QuietDouble = 64'h0008_0000_0000_0000;

  function automatic float_t sign_bit(format_t format);
    return 64'd1 << (format.exponent_bits + format.fraction_bits);
  endfunction

  function automatic float_t infinity(format_t format);
    return ((64'd1 << format.exponent_bits) - 1) << format.fraction_bits;
  endfunction

  // The weight of a subnormal's last bit.
  function automatic int lowest_exponent(format_t format);
    return 2 - (1 << (format.exponent_bits - 6'd1)) - int'(format.fraction_bits);
  endfunction

  function automatic float_t flush_subnormal(format_t format, float_t x);
    return (x & infinity(format)) == '0 ? x & sign_bit(format) : x;
  endfunction

  // A finite magnitude is significand * 2^exponent. Subnormals are not normalised.
  function automatic void unpack(format_t format, float_t magnitude,
                                 output logic [63:0] significand, output int exponent);
    int field = int'(magnitude >> format.fraction_bits);
    int binade = field - int'(field != 0);
    significand = magnitude - (64'(binade) << format.fraction_bits);
    exponent = lowest_exponent(format) + binade;
  endfunction

  // Orders floats that are not NaNs as unsigned numbers, with -0 below +0.
  function automatic logic [63:0] rank(float_t sign, float_t x);
    return (x & sign) != '0 ? ~x & (sign - 1) : x | sign;
  endfunction

  // One comparator serves both the set-predicate instructions and min and max.
  function automatic void compare(format_t format, float_t a, float_t b, logic maximum,
                                  output outcome_t outcome, output logic both_nan,
                                  output float_t extreme);
    float_t sign = sign_bit(format);
    float_t largest = infinity(format);
    logic a_nan = (a & ~sign) > largest;
    logic b_nan = (b & ~sign) > largest;
    logic below = rank(sign, a) < rank(sign, b);
    logic same = a == b || ((a | b) & ~sign) == '0;
    outcome = a_nan || b_nan ? '{unordered: 1'b1, default: 1'b0}
        : '{unordered: 1'b0, greater: !same && !below, equal: same, less: !same && below};
    both_nan = a_nan && b_nan;
    extreme = !a_nan && (b_nan || below != maximum) ? a : b;
  endfunction

  // Whether a * b + c is a NaN or an infinity, from its operands' magnitudes. An infinity has the
  // sign of c if that is infinite, and otherwise the product's.
  function automatic void fma_exceptions(float_t infinite, float_t a, float_t b, float_t c,
                                         logic subtract, output logic is_nan,
                                         output logic is_infinite);
    logic infinite_product = a == infinite || b == infinite;
    is_infinite = infinite_product || c == infinite;
    is_nan = a > infinite || b > infinite || c > infinite ||
        (infinite_product && (a == '0 || b == '0 || (c == infinite && subtract)));
  endfunction

  function automatic logic rounds_away(round_e round, logic negative);
    return round == (negative ? RoundRM : RoundRP);
  endfunction

  // magnitude / 2^dropped, rounded to a whole number. `dropped` is at least 1.
  function automatic logic [63:0] round_off(logic [63:0] magnitude, int dropped, logic nearest,
                                            logic away);
    logic [63:0] kept = dropped > 63 ? '0 : magnitude >> 6'(dropped);
    logic [63:0] rest = dropped > 64 ? 64'(magnitude != '0) : magnitude << 6'(64 - dropped);
    logic up = nearest ? (rest | 64'(kept[0])) > 64'd1 << 63 : away && rest != '0;
    return kept + 64'(up);
  endfunction

  // The magnitude of the float nearest to significand * 2^exponent, in the given direction.
  function automatic float_t round_magnitude(format_t format, logic negative,
                                             logic [63:0] significand, int exponent, round_e round);
    logic nearest = round == RoundRN;
    logic away = rounds_away(round, negative);
    logic [5:0] zeros = leading_zeros(significand);
    int dropped = 63 - int'(format.fraction_bits);
    int binade = exponent - int'(zeros) + dropped - lowest_exponent(format);
    float_t largest = infinity(format) - 64'(1'(!nearest && !away));
    float_t magnitude;
    if (binade < 0) begin
      dropped -= binade;
      binade = 0;
    end
    // The hidden bit, and any carry from rounding, add themselves to the exponent field.
    magnitude = round_off(significand << zeros, dropped, nearest, away) +
        (64'(binade) << format.fraction_bits);
    return significand == '0 ? '0 : magnitude < largest ? magnitude : largest;
  endfunction

endpackage
