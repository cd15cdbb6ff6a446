/*
 * One ELF file, mapped read-only. Addresses are link-time addresses throughout binary/.
 *
 * Open a target's file only in a sandbox. It can make the libraries crash, loop or allocate without
 * end, and if its owner shortens it, reading it raises SIGBUS.
 */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "arch/insn.h"
#include "base/error.h"

struct bytes {
    const uint8_t *at;
    size_t size;
};

struct range {
    uint64_t start, end;
};

struct segment {
    uint64_t address, offset;
    struct bytes bytes;
    bool executable, writable;
};

struct elf_file {
    struct arena arena;
    const char *path; /* for messages; never opened */
    int fd;
    Elf *elf;
    struct bytes image, section_names;
    bool position_independent;
    bool is_mapped; /* the image is the file's own pages */
    VEC(struct segment) segments;
    const char *build_id; /* in hex, or NULL */
};

/* Takes over the descriptor, after a failure too. */
struct elf_file *elf_file_open(int fd, const char *path, struct error *error);
/* Likewise for an image in memory. Takes over the arena that holds it. */
struct elf_file *elf_file_adopt(struct arena arena, struct bytes image, const char *path,
                                struct error *error);
void elf_file_free(struct elf_file *file);
/* Fails if the file became shorter while open, in which case what was read from it may be wrong. */
int elf_file_check(const struct elf_file *file, struct error *error);

/* NULL if the section is absent or has no contents in this file. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* The contents of a string table, whose last byte is NUL; or empty. */
struct bytes elf_file_strings(const struct elf_file *file, size_t section);
/* Empty if elf_file_section() gives NULL. The address is optional. */
struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name,
                                    uint64_t *address);

const struct segment *elf_file_segment(const struct elf_file *file, uint64_t address);
/* From the address to the end of its segment; empty if the file holds nothing there. */
struct bytes elf_file_bytes(const struct elf_file *file, uint64_t address);
/* All of the segment around the address; empty if there is none. */
struct machine_code elf_file_code(const struct elf_file *file, uint64_t address);
bool elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t *offset);
bool elf_file_read(const struct elf_file *file, uint64_t address, void *to, size_t size);
/* The string constant at the address, or NULL. */
const char *elf_file_string(const struct elf_file *file, uint64_t address);

/*
 * The only safe way to start libdw on a target's file: it will not open the dwz file that the DWARF
 * names. Hand that over with dwarf_setalt(). NULL without DWARF.
 */
Dwarf *elf_file_dwarf(const struct elf_file *file);

/* Calls visit() for each note with this owner and type. */
void elf_file_notes(const struct elf_file *file, const char *owner, uint32_t type,
                    void (*visit)(struct bytes note, void *context), void *context);

/* Takes a NUL-terminated string off the front, or returns NULL. */
const char *bytes_take_string(struct bytes *bytes);
char *bytes_hex(struct arena *arena, struct bytes bytes);

/* To sort and to search an array whose elements start with a struct range. */
int range_by_start(const void *a, const void *b);
void *range_find(const void *elements, size_t count, size_t size, uint64_t address);

static inline struct machine_code segment_code(const struct segment *segment)
{
    return (struct machine_code){segment->address, segment->bytes.at, segment->bytes.size};
}

static inline bool range_has(struct range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}
/* A search through data that can be huge forgets what it has read, in chunks of this size. */
#define ELF_CHUNK ((size_t)2 << 20)
/* Lets this part of the image leave gctrace's memory. It comes back when it is read again. */
void elf_file_forget(const struct elf_file *file, struct bytes part);
