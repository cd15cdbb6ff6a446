/* The general registers of arm64. The others are known by their numbers. */
#pragma once

enum {
    X16 = 16,
    X17,
    X27 = 27,
    X28,
    X29, /* the frame pointer */
    X30, /* the link register */
    XSP, /* most instructions mean by this number the register that is always zero */
};
