#include "go_asm.h"
#include "textflag.h"

// Each function gives the same bits as its portable twin.

DATA words<>+0(SB)/2, $1
DATA words<>+2(SB)/2, $2048
DATA words<>+4(SB)/2, $-2048
DATA words<>+6(SB)/2, $8192
DATA words<>+8(SB)/2, $-8192
DATA words<>+10(SB)/2, $256
DATA words<>+12(SB)/2, $512
DATA words<>+14(SB)/2, $64
GLOBL words<>(SB), RODATA|NOPTR, $16

DATA unpacking<>(SB)/8, $0x0705030106040200
GLOBL unpacking<>(SB), RODATA|NOPTR, $8

#define PREPARE_SQUASH(factor) \
	VPBROADCASTW words<>+2(SB), HIGHEST;     \
	VPBROADCASTW words<>+4(SB), LOWEST;      \
	VPBROADCASTW words<>+factor(SB), FACTOR; \
	VPBROADCASTW words<>+14(SB), UNIT

#define PREPARE_ACTIVATE \
	PREPARE_SQUASH(10);     \
	MOVQ outputs+0(FP), DI; \
	MOVQ sums+8(FP), SI

#define PREPARE_GATES \
	PREPARE_SQUASH(12);               \
	VPBROADCASTW words<>+6(SB), HALF; \
	VPBROADCASTW words<>+8(SB), MINUS_HALF

#define PREPARE_CELLS \
	PREPARE_GATES;          \
	MOVQ outputs+0(FP), DI; \
	MOVQ cells+8(FP), DX;   \
	MOVQ sums+16(FP), SI

#define ARGUMENTS \
	MOVQ m+0(FP), R10;           \
	MOVQ sums+8(FP), DI;         \
	MOVQ inputs_base+16(FP), SI; \
	MOVQ matrix_terms(R10), CX;  \
	MOVQ matrix_blocks(R10), R9

#define INPUTS \
	MOVL         couple_inputs(DX), AX;     \
	MOVL         (couple_inputs+4)(DX), BX; \
	VPBROADCASTD (SI)(AX*1), Y4;            \
	VPBROADCASTD (SI)(BX*1), Y5

#define UNTIL_LAST(loop) \
	ADDQ $couple__size, DX;                  \
	CMPB (couple_last-couple__size)(DX), $0; \
	JEQ  loop

// Adds the products of a couple's inputs, in Y4 and Y5, with eight rows' weights.
#define PRODUCTS(offset, total) \
	VPMADDUBSW offset(DX), Y4, Y6;       \
	VPMADDUBSW (128+offset)(DX), Y5, Y7; \
	VPADDW     Y7, Y6, Y6;               \
	VPMADDWD   Y15, Y6, Y6;              \
	VPADDD     Y6, total, total

#define RESCALE(offset, total) \
	VPMULLD (offset)(CX), total, total;     \
	VPADDD  (128+offset)(CX), total, total; \
	VPSRAD  $10, total, total

#define NARROW(low, high, offset) \
	VPACKSSDW high, low, low;  \
	VPERMQ    $0xD8, low, low; \
	VMOVDQU   low, offset(DI)

#define CLEAR(a, b, c, d) \
	VPXOR a, a, a; \
	VPXOR b, b, b; \
	VPXOR c, c, c; \
	VPXOR d, d, d

// func applyAVX2(m *matrix, sums *[128]int16, inputs []uint8)
TEXT ·applyAVX2(SB), NOSPLIT, $0-40
	ARGUMENTS
	MOVQ         matrix_couples(R10), DX
	VPBROADCASTW words<>+0(SB), Y15

	CMPQ         matrix_rows(R10), $8
	JGT          block
	VPXOR        X0, X0, X0

// The output layer's few rows fit one register.
few:
	INPUTS
	PRODUCTS(0, Y0)
	UNTIL_LAST(few)
	RESCALE(0, Y0)
	NARROW(Y0, Y0, 0)
	VZEROUPPER
	RET

block:
	CLEAR(X0, X1, X2, X3)

couple:
	INPUTS
	PRODUCTS(0, Y0)
	PRODUCTS(32, Y1)
	PRODUCTS(64, Y2)
	PRODUCTS(96, Y3)
	UNTIL_LAST(couple)

	RESCALE(0, Y0)
	RESCALE(32, Y1)
	RESCALE(64, Y2)
	RESCALE(96, Y3)
	NARROW(Y0, Y1, 0)
	NARROW(Y2, Y3, 32)
	ADDQ $256, CX
	ADDQ $64, DI
	DECQ R9
	JNZ  block
	VZEROUPPER
	RET

// Adds the products of the group of inputs in Z8 with the weights of one block.
#define DOT(offset, low, high) \
	VPDPBUSD (offset)(DX), Z8, low; \
	VPDPBUSD (offset+64)(DX), Z8, high

#define GROUP(n, low, high) \
	VPBROADCASTD (4*n)(SI)(AX*4), Z8; \
	DOT(128*n, low, high)

#define JOIN(a, b, c, d) \
	VPADDD b, a, a; \
	VPADDD d, c, c; \
	VPADDD c, a, a

// Z9 holds the order that undoes the packing's.
#define FINISH_AT(offset, block, low, high) \
	RESCALE(256*block, low);     \
	RESCALE(256*block+64, high); \
	VPACKSSDW high, low, low;    \
	VPERMQ    low, Z9, low;      \
	VMOVDQU64 low, (offset)(DI)

#define FINISH(block, low, high) FINISH_AT(64*block, block, low, high)

// Eight totals grow at once, so that none waits for the one before. In the shape of an LSTM they are
// those of its four blocks, which then share each load of inputs. Otherwise each group of a round has its own.
// func applyVNNI(m *matrix, sums *[128]int16, inputs []uint8)
TEXT ·applyVNNI(SB), NOSPLIT, $0-40
	ARGUMENTS
	MOVQ      matrix_weights(R10), DX
	MOVQ      matrix_groups(R10), R8
	VPMOVZXBQ unpacking<>(SB), Z9
	CMPQ      R9, $4
	JNE       block
	CMPQ      R8, $16
	JEQ       gates

block:
	CLEAR(X0, X1, X2, X3)
	CLEAR(X4, X5, X6, X7)
	XORQ AX, AX

round:
	GROUP(0, Z0, Z1)
	GROUP(1, Z2, Z3)
	GROUP(2, Z4, Z5)
	GROUP(3, Z6, Z7)
	ADDQ $512, DX
	ADDQ $4, AX
	CMPQ AX, R8
	JLT  round

	JOIN(Z0, Z2, Z4, Z6)
	JOIN(Z1, Z3, Z5, Z7)
	FINISH(0, Z0, Z1)
	ADDQ $256, CX
	ADDQ $64, DI
	DECQ R9
	JNZ  block
	VZEROUPPER
	RET

gates:
	CLEAR(X0, X1, X2, X3)
	CLEAR(X4, X5, X6, X7)

column:
	VPBROADCASTD (SI), Z8
	DOT(0, Z0, Z1)
	DOT(2048, Z2, Z3)
	DOT(4096, Z4, Z5)
	DOT(6144, Z6, Z7)
	ADDQ         $4, SI
	ADDQ         $128, DX
	DECQ         R8
	JNZ          column

	FINISH(0, Z0, Z1)
	FINISH(1, Z2, Z3)
	FINISH(2, Z4, Z5)
	FINISH(3, Z6, Z7)
	VZEROUPPER
	RET

// Adds the products of one step's group of inputs with the weights in Z10 and Z11.
#define SHARE(inputs, n, low, high) \
	VPBROADCASTD (4*n)(inputs)(AX*4), Z8; \
	VPDPBUSD     Z10, Z8, low;            \
	VPDPBUSD     Z11, Z8, high

#define SHARED_GROUP(n) \
	VMOVDQU64 (128*n)(DX), Z10;    \
	VMOVDQU64 (128*n+64)(DX), Z11; \
	SHARE(SI, n, Z0, Z1);          \
	SHARE(BX, n, Z2, Z3);          \
	SHARE(R11, n, Z4, Z5);         \
	SHARE(R12, n, Z6, Z7)

// func applyToFourVNNI(m *matrix, sums *[4][128]int16, states *[4]*State, inputs uintptr)
TEXT ·applyToFourVNNI(SB), NOSPLIT, $0-32
	MOVQ      m+0(FP), R10
	MOVQ      sums+8(FP), DI
	MOVQ      states+16(FP), AX
	MOVQ      inputs+24(FP), SI
	MOVQ      SI, BX
	MOVQ      SI, R11
	MOVQ      SI, R12
	ADDQ      (AX), SI
	ADDQ      8(AX), BX
	ADDQ      16(AX), R11
	ADDQ      24(AX), R12
	MOVQ      matrix_terms(R10), CX
	MOVQ      matrix_blocks(R10), R9
	MOVQ      matrix_weights(R10), DX
	MOVQ      matrix_groups(R10), R8
	VPMOVZXBQ unpacking<>(SB), Z9

block:
	CLEAR(X0, X1, X2, X3)
	CLEAR(X4, X5, X6, X7)
	XORQ AX, AX

round:
	SHARED_GROUP(0)
	SHARED_GROUP(1)
	SHARED_GROUP(2)
	SHARED_GROUP(3)
	ADDQ $512, DX
	ADDQ $4, AX
	CMPQ AX, R8
	JLT  round

	FINISH_AT(0, 0, Z0, Z1)
	FINISH_AT(256, 0, Z2, Z3)
	FINISH_AT(512, 0, Z4, Z5)
	FINISH_AT(768, 0, Z6, Z7)
	ADDQ $256, CX
	ADDQ $64, DI
	DECQ R9
	JNZ  block
	VZEROUPPER
	RET

// The activations are written once for both widths of register.
#define BEND(x, scratch) \
	VPABSW    x, scratch;          \
	VPMULHRSW x, scratch, scratch; \
	VPSUBW    scratch, x, x

#define SQUASH(offset, x, scratch) \
	VPMINSW offset(SI), HIGHEST, x; \
	VPMAXSW LOWEST, x, x;           \
	VPSLLW  $3, x, x;               \
	BEND(x, scratch)

#define GATE(offset, x, scratch) \
	SQUASH(offset, x, scratch); \
	VPADDW HALF, x, x

// Steps a register's worth of cells.
#define CELLS(offset, out, a, b, c, scratch) \
	GATE(offset, a, scratch);         \
	GATE((64+offset), b, scratch);    \
	SQUASH((128+offset), c, scratch); \
	GATE((192+offset), out, scratch); \
	VPMULHRSW offset(DX), b, b;       \
	VPMULHRSW c, a, a;                \
	VPADDW    b, a, a;                \
	VPMINSW   HALF, a, a;             \
	VPMAXSW   MINUS_HALF, a, a;       \
	VPSLLW    $1, a, a;               \
	VMOVUPS   a, offset(DX);          \
	BEND(a, scratch);                 \
	VPMULHRSW a, out, out

#define ROUND(x) \
	VPMULHRSW FACTOR, x, x; \
	VPADDW    UNIT, x, x

#define HIGHEST    Y14
#define LOWEST     Y13
#define HALF       Y12
#define MINUS_HALF Y11
#define FACTOR     Y10
#define UNIT       Y9

// Stores Y0 and Y1 as bytes of at most 127.
#define OUTPUT \
	ROUND(Y0);               \
	ROUND(Y1);               \
	VPACKSSWB Y1, Y0, Y0;    \
	VPERMQ    $0xD8, Y0, Y0; \
	VMOVDQU   Y0, (DI);      \
	VZEROUPPER

// func activateAVX2(outputs *[32]uint8, sums *[128]int16)
TEXT ·activateAVX2(SB), NOSPLIT, $0-16
	PREPARE_ACTIVATE
	SQUASH(0, Y0, Y8)
	SQUASH(32, Y1, Y8)
	OUTPUT
	RET

// func advanceAVX2(outputs *[32]uint8, cells *[32]int16, sums *[128]int16)
TEXT ·advanceAVX2(SB), NOSPLIT, $0-24
	PREPARE_CELLS
	CELLS(0, Y0, Y2, Y3, Y4, Y8)
	CELLS(32, Y1, Y2, Y3, Y4, Y8)
	OUTPUT
	RET

#undef HIGHEST
#undef LOWEST
#undef HALF
#undef MINUS_HALF
#undef FACTOR
#undef UNIT
#undef OUTPUT

#define HIGHEST    Z14
#define LOWEST     Z13
#define HALF       Z12
#define MINUS_HALF Z11
#define FACTOR     Z10
#define UNIT       Z9

#define STORE \
	ROUND(Z0);       \
	VPMOVSWB Z0, Y0; \
	VMOVDQU  Y0, (DI)

#define OUTPUT \
	STORE; \
	VZEROUPPER

// func activateAVX512(outputs *[32]uint8, sums *[128]int16)
TEXT ·activateAVX512(SB), NOSPLIT, $0-16
	PREPARE_ACTIVATE
	SQUASH(0, Z0, Z8)
	OUTPUT
	RET

// func advanceAVX512(outputs *[32]uint8, cells *[32]int16, sums *[128]int16)
TEXT ·advanceAVX512(SB), NOSPLIT, $0-24
	PREPARE_CELLS
	CELLS(0, Z0, Z2, Z3, Z4, Z8)
	OUTPUT
	RET

// Points a register at a field of the state in hand.
#define FIELD(offset, pointer) \
	MOVQ (BX), pointer; \
	ADDQ offset, pointer

#define NEXT_STATE(loop) \
	ADDQ $8, BX;   \
	ADDQ $256, SI; \
	DECQ CX;       \
	JNZ  loop;     \
	VZEROUPPER

// func activateAllAVX512(states []*State, outputs uintptr, sums *[16][128]int16)
TEXT ·activateAllAVX512(SB), NOSPLIT, $0-40
	PREPARE_SQUASH(10)
	MOVQ states_base+0(FP), BX
	MOVQ states_len+8(FP), CX
	MOVQ outputs+24(FP), R8
	MOVQ sums+32(FP), SI

state:
	FIELD(R8, DI)
	SQUASH(0, Z0, Z8)
	STORE
	NEXT_STATE(state)
	RET

// func advanceAllAVX512(states []*State, outputs, cells uintptr, sums *[16][128]int16)
TEXT ·advanceAllAVX512(SB), NOSPLIT, $0-48
	PREPARE_GATES
	MOVQ states_base+0(FP), BX
	MOVQ states_len+8(FP), CX
	MOVQ outputs+24(FP), R8
	MOVQ cells+32(FP), R9
	MOVQ sums+40(FP), SI

state:
	FIELD(R8, DI)
	FIELD(R9, DX)
	CELLS(0, Z0, Z2, Z3, Z4, Z8)
	STORE
	NEXT_STATE(state)
	RET
