# Faults for the lock-step checker to catch. Each shows only in its own test's program.

# issue/scoreboard.sv: R40's result clears the next register's bit as well.
s/if (i < d.width) pending_q\[path\]/if (i < d.width || (i == 1 \&\& d.number == 40)) pending_q[path]/

# execute/execution_unit.sv: lane 19 of a BREV has its lowest bit flipped.
s/values\[0\]\[lane\] = d\[31:0\];/values[0][lane] = d[31:0] ^ 32'(opcode == OpBrev \&\& lane == 19);/

# memory/store_aligner.sv: a 16-bit store writes only one byte.
s/bytes_i == 2 ? 4'b0011/bytes_i == 2 ? 4'b0001/
