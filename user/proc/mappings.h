/* The files that a process runs code from. */
#pragma once

#include "proc/process.h"

struct mapping {
    uint64_t start, end, offset;
    uint64_t device, inode;
    const char *path;   /* as the kernel prints it, for messages and for finding debug files */
    bool is_executable; /* the program itself, not a library */
    bool has_code, is_writable;
};

typedef VEC(struct mapping) mapping_vec;

/* The mappings of files that have code, the program's own first. */
int mappings_read(struct arena *arena, const struct process *process, mapping_vec *mappings,
                  struct error *error);
/* Also the mappings of files without code. The program's code comes before its data. */
int mappings_read_all(struct arena *arena, const struct process *process, mapping_vec *mappings,
                      struct error *error);
/* The same from the text of /proc/PID/maps, which is changed and must outlive the result. */
mapping_vec mappings_parse(struct arena *arena, char *text);

/* The writable memory that belongs to no file and has no code; none if it cannot be read. */
mapping_vec mappings_read_data(struct arena *arena, const struct process *process);

/* Opens the very file that is mapped, also if it was since deleted or replaced. */
int mapping_open(const struct process *process, const struct mapping *mapping, struct error *error);

static inline bool mapping_same_file(const struct mapping *a, const struct mapping *b)
{
    return a->device == b->device && a->inode == b->inode;
}
