// Small circuits that integer and float instructions share.
package bits_pkg;
  import isa_pkg::*;

  // How two numbers compare. One bit is set.
  typedef struct packed {logic unordered, greater, equal, less;} outcome_t;

  // A binary search. It gives 63 for zero.
  function automatic logic [5:0] leading_zeros(logic [63:0] value);
    logic [63:0] rest = value;
    logic [5:0] zeros = '0;
    for (int level = 5; level >= 0; level--) begin
      logic [5:0] step = 6'((rest >> (64 - 2 ** level)) == '0) << level;
      rest <<= step;
      zeros |= step;
    end
    return zeros;
  endfunction

  function automatic logic [31:0] apply_logic(logic_e operation, logic [31:0] x, logic [31:0] y);
    return operation == LogicAND ? x & y : operation == LogicOR ? x | y : x ^ y;
  endfunction

  function automatic logic combine(logic_e operation, logic x, logic y);
    return apply_logic(operation, 32'(x), 32'(y)) != '0;
  endfunction

  // Integer comparisons have the same numbers as the first float comparisons.
  function automatic logic holds(float_compare_e comparison, outcome_t outcome);
    outcome_t accepted;
    case (comparison)
      FloatCompareEQ:    accepted = 4'b0010;
      FloatCompareNE:    accepted = 4'b0101;
      FloatCompareLT:    accepted = 4'b0001;
      FloatCompareLE:    accepted = 4'b0011;
      FloatCompareGT:    accepted = 4'b0100;
      FloatCompareGE:    accepted = 4'b0110;
      FloatCompareNUM:   accepted = 4'b0111;
      FloatCompareUNORD: accepted = 4'b1000;
      FloatCompareEQU:   accepted = 4'b1010;
      FloatCompareNEU:   accepted = 4'b1101;
      FloatCompareLTU:   accepted = 4'b1001;
      FloatCompareLEU:   accepted = 4'b1011;
      FloatCompareGTU:   accepted = 4'b1100;
      FloatCompareGEU:   accepted = 4'b1110;
      default:           accepted = 4'b0000;
    endcase
    return (accepted & outcome) != '0;
  endfunction

endpackage
