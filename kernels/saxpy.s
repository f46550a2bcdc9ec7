// y = a * x + y, one element for each thread. It needs no CUDA Toolkit: smx run kernels/saxpy.s
.version 1
.kernel saxpy
.grid 16
.block 256

.buffer x f32 4000 = range(1, 1)
.buffer y f32 4001 = range(0, 2)
.param n s32 = 4000
.param a f32 = 2.5
.param x
.param y
.expect y = range(2.5, 4.5, 4000), 8000  // The last element lies past n, and stays as it was.

  S2R R0, SR_CTAID.X
  S2R R1, SR_TID.X
  IMAD R0, R0, c[0][0], R1        // i = blockIdx.x * blockDim.x + threadIdx.x
  ISETP.GE P0, R0, c[0][n]
  @P0 EXIT
  ISCADD.CC R2, R0, c[0][x], 2    // R3:R2 = x + 4 * i
  IADD.X R3, RZ, c[0][x+4]
  ISCADD.CC R4, R0, c[0][y], 2    // R5:R4 = y + 4 * i
  IADD.X R5, RZ, c[0][y+4]
  LDG R6, [R2]
  LDG R7, [R4]
  FFMA R7, R6, c[0][a], R7
  STG [R4], R7
  EXIT
