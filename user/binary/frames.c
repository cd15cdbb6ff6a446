#include "binary/frames.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "binary/insn.h"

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

static void read_ranges(struct frames *frames, struct arena *arena, const struct elf_file *file)
{
    uint64_t base = 0;
    struct bytes section = elf_file_section_bytes(file, ".eh_frame", &base);
    Elf_Data data = {.d_buf = (void *)section.at, .d_size = section.size};
    Dwarf_Off next = 0, unused, cie_offset = (Dwarf_Off)-1;
    Dwarf_CFI_Entry entry, cie;
    uint8_t encoding = DW_EH_PE_omit;

    while (section.size && dwarf_next_cfi(file->image.at, &data, true, next, &next, &entry) == 0) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (entry.fde.CIE_pointer != cie_offset) {
            cie_offset = entry.fde.CIE_pointer;
            bool found =
                cie_offset < section.size &&
                dwarf_next_cfi(file->image.at, &data, true, cie_offset, &unused, &cie) == 0;
            encoding = found && dwarf_cfi_cie_p(&cie) ? address_encoding(&cie.cie) : DW_EH_PE_omit;
        }
        size_t size = encoded_size(encoding);
        if (!size || entry.fde.end - entry.fde.start < (ptrdiff_t)(2 * size))
            continue;
        uint64_t start = read_encoded(entry.fde.start, encoding);
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += base + (uint64_t)(entry.fde.start - section.at);
        uint64_t end = start + read_encoded(entry.fde.start + size, encoding);
        if (end > start)
            vec_push(arena, &frames->ranges, {start, end});
    }
    vec_sort(&frames->ranges, by_start);
}

void frames_init(struct frames *frames, struct arena *arena, const struct elf_file *file)
{
    *frames = (struct frames){.cfi = dwarf_getcfi_elf(file->elf)};
    read_ranges(frames, arena, file);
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
