/* What the decoder and the BPF programs agree on for arm64. */
#pragma once

#define GCT_FRAME_POINTER 29
#define GCT_LINK_REGISTER 30

/* What a branch tests. The low 16 bits of its condition have a bit for each value that takes it. */
enum gct_arm64_state {
    GCT_ARM64_FLAGS,     /* V, C, Z and N as bits 0 to 3 */
    GCT_ARM64_LOW_HALF,  /* 1 if the register's low 32 bits are not zero */
    GCT_ARM64_WHOLE,     /* 1 if the register is not zero */
    GCT_ARM64_SINGLE_BIT /* that bit of the register */
};

#define GCT_ARM64_STATES 0xffffU
#define GCT_ARM64_STATE_SHIFT 16    /* 2 bits */
#define GCT_ARM64_REGISTER_SHIFT 18 /* 5 bits */
#define GCT_ARM64_BIT_SHIFT 23      /* 6 bits */
