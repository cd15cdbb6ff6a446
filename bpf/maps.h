/* The maps that all BPF objects share. Userspace sets the sizes that are not given here. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "engine/thread.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __type(key, __u32);
    __type(value, struct gct_op);
} ops SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __type(key, __u32);
    __type(value, struct gct_target);
} targets SEC(".maps");

/* The kernel frees a thread's entry when the thread exits. */
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct gct_thread);
} threads SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __type(key, __u32);
    __type(value, struct gct_cell);
} cells SEC(".maps");

/* A span whose end never comes is evicted in time. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 8192);
    __type(key, struct gct_span_key);
    __type(value, struct gct_keyed_span);
} keyed_spans SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, TRACE_MODES);
    __type(key, __u32);
    __type(value, __u32);
} routines SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} batches SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, GCT_SIGHTED_RING);
} sighted SEC(".maps");

/* From a pid to enum gct_watch. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __type(key, __u32);
    __type(value, __u32);
} watched SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 256 << 10);
} notices SEC(".maps");

/* A copy of each notice whose thread waits to be held, for a reader that is never busy. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 64 << 10);
} holds SEC(".maps");

/* From a pid to the address of the byte that its runtime sets when it has started. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1024);
    __type(key, __u32);
    __type(value, __u64);
} starting SEC(".maps");

/* The pids that get a GCT_NOTICE_SEIZED, once. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, __u32);
} undebugged SEC(".maps");
