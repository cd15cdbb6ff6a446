/* Include this before any generated skeleton. */
#pragma once

#include <bpf/libbpf.h>
#include <stdlib.h>

/* The analyzer assumes that a library's function does not free its argument. */
#ifdef __clang_analyzer__
#define bpf_object__destroy_skeleton free
#endif
