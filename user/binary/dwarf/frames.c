#include "binary/dwarf/frames.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"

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

struct reading {
    const struct elf_file *file;
    struct bytes section;
    uint64_t base;
    Dwarf_Off cie; /* the CIE read last, which set the next two members */
    uint8_t encoding;
    bool has_personality;
};

static bool read_entry(const struct reading *reading, Dwarf_Off *offset, Dwarf_CFI_Entry *entry)
{
    Elf_Data data = {.d_buf = (void *)reading->section.at, .d_size = reading->section.size};
    return *offset < data.d_size &&
           dwarf_next_cfi(reading->file->image.at, &data, true, *offset, offset, entry) == 0;
}

static void switch_cie(struct reading *reading, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    reading->cie = offset;
    bool is_cie = read_entry(reading, &offset, &entry) && dwarf_cfi_cie_p(&entry);
    reading->encoding = is_cie ? address_encoding(&entry.cie) : DW_EH_PE_omit;
    reading->has_personality = is_cie && strchr(entry.cie.augmentation, 'P');
}

static struct range read_fde(struct reading *reading, const Dwarf_FDE *fde)
{
    if (fde->CIE_pointer != reading->cie)
        switch_cie(reading, fde->CIE_pointer);
    size_t size = encoded_size(reading->encoding);
    if (!size || fde->end - fde->start < (ptrdiff_t)(2 * size))
        return (struct range){0};
    uint64_t start = read_encoded(fde->start, reading->encoding);
    if ((reading->encoding & 0x70) == DW_EH_PE_pcrel)
        start += reading->base + (uint64_t)(fde->start - reading->section.at);
    return (struct range){start, start + read_encoded(fde->start + size, reading->encoding)};
}

void frames_init(struct frames *frames, struct arena *arena, const struct elf_file *file)
{
    *frames = (struct frames){.cfi = dwarf_getcfi_elf(file->elf)};
    struct reading reading = {.file = file, .cie = (Dwarf_Off)-1, .encoding = DW_EH_PE_omit};
    reading.section = elf_file_section_bytes(file, ".eh_frame", &reading.base);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off next = 0; read_entry(&reading, &next, &entry);) {
        struct range range =
            dwarf_cfi_cie_p(&entry) ? (struct range){0} : read_fde(&reading, &entry.fde);
        if (range.end <= range.start)
            continue;
        vec_push(arena, &frames->ranges, range);
        if (reading.has_personality)
            vec_push(arena, &frames->with_handlers, range.start);
    }
    vec_sort(&frames->ranges, range_by_start);
}

void frames_release(struct frames *frames)
{
    if (frames->cfi)
        dwarf_cfi_end(frames->cfi);
}

bool frames_range(const struct frames *frames, uint64_t address, struct range *range)
{
    const struct range *found =
        range_find(frames->ranges.at, frames->ranges.len, sizeof(*range), address);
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
        ops->number < arch->register_count && ops->number2 < 1 << 30)
        frame = (struct frame){arch->from_dwarf[ops->number], (int32_t)ops->number2};
    free(row);
    return frame;
}

bool frames_is_set_up(const struct frames *frames, uint64_t address)
{
    struct frame frame = frames_at(frames, address);
    return frame.reg != GCT_REG_NONE &&
           (frame.reg != arch->stack_pointer || frame.offset != arch->call_pushes);
}

bool frames_may_catch(const struct frames *frames, uint64_t address)
{
    struct range range;
    return !frames_range(frames, address, &range) ||
           u64_vec_has(&frames->with_handlers, range.start);
}
