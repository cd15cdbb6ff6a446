#include "binary/dwarf/frames.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "binary/dwarf/cfi.h"

#define MAX_SECTION (256U << 20)
#define MAX_CIE 1024

static size_t encoded_size(uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t read_encoded(const uint8_t *at, uint8_t encoding)
{
    uint64_t value = 0;
    memcpy(&value, at, encoded_size(encoding));
    return (encoding & 0x0f) == DW_EH_PE_sdata4 ? (uint64_t)(int64_t)(int32_t)value : value;
}

/* How this CIE's FDEs write their addresses. libdw parses that too, but does not export it. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
    if (cie->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    size_t used = 0;
    for (const char *letter = cie->augmentation + 1; *letter && used < cie->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return cie->augmentation_data[used];
        if (*letter == 'P')
            used += 1 + encoded_size(cie->augmentation_data[used]);
        else if (*letter == 'L')
            used++;
    }
    return DW_EH_PE_absptr;
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

struct reading {
    const struct elf_file *file;
    struct bytes section;
    bool for_debuggers; /* .debug_frame, not .eh_frame */
    uint64_t base;
    Dwarf_Off cie; /* the latest one; the next two are from it */
    uint8_t encoding;
    bool augmented;
    bool modest;    /* libdw can be given all that was read so far */
    uint8_t *known; /* a bit for each offset at which an FDE was read */
};

static struct reading start_reading(const struct elf_file *file)
{
    return (struct reading){
        .file = file, .cie = (Dwarf_Off)-1, .encoding = DW_EH_PE_omit, .modest = true};
}

static bool read_entry(const struct reading *reading, Dwarf_Off *offset, Dwarf_CFI_Entry *entry)
{
    Elf_Data data = {.d_buf = (void *)reading->section.at, .d_size = reading->section.size};
    return *offset < data.d_size &&
           dwarf_next_cfi(reading->file->image.at, &data, !reading->for_debuggers, *offset, offset,
                          entry) == 0;
}

static struct bytes bytes_between(const uint8_t *start, const uint8_t *end)
{
    return (struct bytes){start, start < end ? (size_t)(end - start) : 0};
}

static void switch_cie(struct reading *reading, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    uint32_t length = UINT32_MAX;
    reading->cie = offset;
    reading->encoding = DW_EH_PE_omit;
    if (offset < reading->section.size && reading->section.size - offset >= sizeof(length))
        memcpy(&length, reading->section.at + offset, sizeof(length));
    if (length > MAX_CIE || !read_entry(reading, &offset, &entry) || !dwarf_cfi_cie_p(&entry))
        return;
    reading->encoding = address_encoding(&entry.cie);
    reading->augmented = entry.cie.augmentation[0] == 'z';
    reading->modest &= cfi_is_modest(
        bytes_between(entry.cie.initial_instructions, entry.cie.initial_instructions_end));
}

static struct range read_fde(struct reading *reading, const Dwarf_FDE *fde)
{
    if (fde->CIE_pointer != reading->cie)
        switch_cie(reading, fde->CIE_pointer);
    size_t size = encoded_size(reading->encoding);
    if (!size || fde->end - fde->start < (ptrdiff_t)(2 * size)) {
        reading->modest = false;
        return (struct range){0};
    }
    struct bytes program = bytes_between(fde->start + 2 * size, fde->end);
    reading->modest &= (!reading->augmented || cfi_skip_block(&program)) && cfi_is_modest(program);
    uint64_t start = read_encoded(fde->start, reading->encoding);
    if ((reading->encoding & 0x70) == DW_EH_PE_pcrel)
        start += reading->base + (uint64_t)(fde->start - reading->section.at);
    return (struct range){start, start + read_encoded(fde->start + size, reading->encoding)};
}

/* libdw finds FDEs through this index, which could point it at bytes that were not looked at. */
static bool index_is_known(const struct reading *reading)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const size_t header = 12, row = 8;
    uint64_t base = 0;
    struct bytes index = elf_file_section_bytes(reading->file, ".eh_frame_hdr", &base);
    if (index.size < header + row)
        return true;
    uint64_t rows = read_encoded(index.at + 8, DW_EH_PE_udata4);
    if (memcmp(index.at, usual, sizeof(usual)) != 0 || rows > (index.size - header) / row ||
        base + 4 + read_encoded(index.at + 4, DW_EH_PE_sdata4) != reading->base)
        return false;
    for (size_t i = 0; i < rows; i++) {
        uint64_t offset =
            base + read_encoded(index.at + header + i * row + 4, DW_EH_PE_sdata4) - reading->base;
        if (offset >= reading->section.size || !(reading->known[offset / 8] >> offset % 8 & 1))
            return false;
    }
    return true;
}

void frames_init(struct frames *frames, struct arena *arena, const struct elf_file *file)
{
    *frames = (struct frames){0};
    struct reading reading = start_reading(file);
    reading.section = elf_file_section_bytes(file, ".eh_frame", &reading.base);
    if (reading.section.size > MAX_SECTION)
        return;
    reading.known = arena_alloc(arena, reading.section.size / 8 + 1, 1);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0; read_entry(&reading, &next, &entry); at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        reading.known[at / 8] |= (uint8_t)(1U << at % 8);
        struct range range = read_fde(&reading, &entry.fde);
        if (range.end > range.start)
            vec_push(arena, &frames->ranges, range);
    }
    vec_sort(&frames->ranges, by_start);
    if (reading.modest && index_is_known(&reading))
        frames->cfi = dwarf_getcfi_elf(file->elf);
    arena_drop(arena, reading.known);
}

static bool debug_section_is_modest(const struct elf_file *file, const Elf_Data *data)
{
    if (data->d_size > MAX_SECTION)
        return false;
    struct reading reading = start_reading(file);
    reading.for_debuggers = true;
    reading.section = (struct bytes){data->d_buf, data->d_size};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off next = 0; reading.modest && read_entry(&reading, &next, &entry);)
        if (!dwarf_cfi_cie_p(&entry))
            read_fde(&reading, &entry.fde);
    return reading.modest;
}

Dwarf_CFI *frames_for_debuggers(const struct elf_file *file, Dwarf *dwarf)
{
    /* libdw has inflated it by now, and takes it under any of several names. */
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name = elf_file_section_name(file, section, &header);
        const Elf_Data *data =
            name && strstr(name, "debug_frame") ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && !debug_section_is_modest(file, data))
            return NULL;
    }
    return dwarf_getcfi(dwarf);
}

void frames_release(struct frames *frames)
{
    if (frames->cfi)
        dwarf_cfi_end(frames->cfi);
}

static int locate(const void *key, const void *element)
{
    const uint64_t *address = key;
    const struct range *range = element;
    return (*address >= range->end) - (*address < range->start);
}

bool frames_range(const struct frames *frames, uint64_t address, struct range *range)
{
    const struct range *found =
        frames->ranges.len
            ? bsearch(&address, frames->ranges.at, frames->ranges.len, sizeof(*range), locate)
            : NULL;
    if (found)
        *range = *found;
    return found;
}

struct frame frames_at(const struct frames *frames, uint64_t address)
{
    struct frame frame = {.reg = GCT_REG_NONE};
    struct range range;
    Dwarf_Frame *row;
    if (!frames->cfi || !frames_range(frames, address, &range) ||
        dwarf_cfi_addrframe(frames->cfi, address, &row) != 0)
        return frame;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(row, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx &&
        ops->number < GCT_GENERAL_REGS && ops->number2 < 1 << 30)
        frame = (struct frame){arch.from_dwarf[ops->number], (int32_t)ops->number2};
    free(row);
    return frame;
}

bool frames_is_set_up(const struct frames *frames, uint64_t address)
{
    struct frame frame = frames_at(frames, address);
    return frame.reg != GCT_REG_NONE &&
           (frame.reg != arch.stack_pointer || frame.offset != arch.call_pushes);
}
