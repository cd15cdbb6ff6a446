#include "binary/flow/inlines.h"

#include <dwarf.h>
#include <string.h>

#include "binary/dwarf/dies.h"
#include "binary/elf/names.h"

#define MAX_NESTING 256

static bool find_function(Dwarf_Die *scope, uint64_t address, Dwarf_Die *function, Dwarf_Die *last,
                          int depth)
{
    Dwarf_Die child;
    each_child(&child, scope, last) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && dwarf_haspc(&child, address) == 1) {
            *function = child;
            return true;
        }
        bool is_scope = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                        tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if (is_scope && depth < MAX_NESTING &&
            find_function(&child, address, function, last, depth + 1))
            return true;
    }
    return false;
}

/* Looks the unit up by address, not by name: under LTO every unit is called <artificial>. */
static bool function_at(struct binary *binary, uint64_t address, Dwarf_Die *function)
{
    Dwarf *dwarf = binary_dwarf(binary);
    Dwarf_Die unit, last = {0};
    if (!dwarf)
        return false;
    if (dwarf_addrdie(dwarf, address, &unit))
        return find_function(&unit, address, function, &last, 0);
    /* clang writes no .debug_aranges. */
    for (Dwarf_Off offset = 0; dies_next_unit(dwarf, &offset, &unit);)
        if (dwarf_haspc(&unit, address) == 1)
            return find_function(&unit, address, function, &last, 0);
    return false;
}

static struct inlined read_names(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return (struct inlined){
        .name = dwarf_diename(die) ?: "",
        .linkage_name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)),
    };
}

bool inlined_is(const struct inlined *inlined, const char *name)
{
    if (strcmp(inlined->name, name) == 0)
        return true;
    return inlined->linkage_name && strstr(name, inlined->name) &&
           name_match(inlined->linkage_name, name) != NAME_DIFFERS;
}

struct labelling {
    struct arena *arena;
    const struct code *code;
    const struct inlined **origins;
};

static void label_ranges(const struct labelling *labelling, Dwarf_Die *die,
                         const struct inlined *inlined)
{
    const struct code *code = labelling->code;
    const struct node *last = code->nodes.at + code->nodes.len;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0;
         binary_spend(code->binary, 1) && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        for (const struct node *node = code_node(code, start);
             node && node < last && node->insn.address < end &&
             binary_spend(code->binary, node->index % 16 == 0);
             node++)
            labelling->origins[node->index] = inlined;
}

static void label_scope(const struct labelling *labelling, Dwarf_Die *scope,
                        const struct inlined *parent, Dwarf_Die *last, int depth)
{
    Dwarf_Die child;
    each_child(&child, scope, last) {
        const struct inlined *inner = parent;
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            struct inlined *inlined = arena_new(labelling->arena, struct inlined);
            *inlined = read_names(&child);
            inlined->parent = parent;
            label_ranges(labelling, &child, inlined);
            inner = inlined;
        } else if (dwarf_tag(&child) != DW_TAG_lexical_block) {
            continue;
        }
        if (depth < MAX_NESTING)
            label_scope(labelling, &child, inner, last, depth + 1);
    }
}

const struct inlined **inlines_of(struct arena *arena, const struct code *code)
{
    Dwarf_Die function;
    if (!function_at(code->binary, code->entry->insn.address, &function))
        return NULL;
    struct labelling labelling = {arena, code,
                                  arena_array(arena, const struct inlined *, code->nodes.len)};
    label_scope(&labelling, &function, NULL, &(Dwarf_Die){0}, 0);
    return labelling.origins;
}

static void collect_copies(struct arena *arena, struct binary *binary, Dwarf_Die *scope,
                           const char *name, u64_vec *copies, Dwarf_Die *last, int depth)
{
    Dwarf_Die child;
    each_child(&child, scope, last) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine) {
            struct inlined inlined = read_names(&child);
            Dwarf_Addr base, start, end;
            ptrdiff_t at = inlined_is(&inlined, name) ? 0 : -1;
            while (at >= 0 && binary_spend(binary, 1) &&
                   (at = dwarf_ranges(&child, at, &base, &start, &end)) > 0) {
                if (start < end) {
                    vec_push(arena, copies, start);
                    break;
                }
            }
        }
        bool has_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                        tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
                        tag == DW_TAG_module;
        if (has_code && depth < MAX_NESTING)
            collect_copies(arena, binary, &child, name, copies, last, depth + 1);
    }
}

u64_vec inlines_copies(struct arena *arena, struct binary *binary, const char *name)
{
    u64_vec copies = {0};
    Dwarf *dwarf = binary_dwarf(binary);
    Dwarf_Die unit;
    for (Dwarf_Off offset = 0; dwarf && dies_next_unit(dwarf, &offset, &unit);)
        if (dwarf_hasattr(&unit, DW_AT_ranges) || dwarf_hasattr(&unit, DW_AT_low_pc))
            collect_copies(arena, binary, &unit, name, &copies, &(Dwarf_Die){0}, 0);
    return copies;
}

bool inlines_may_exist(struct binary *binary, uint64_t entry)
{
    Dwarf_Die function;
    return function_at(binary, entry, &function) && dwarf_hasattr(&function, DW_AT_abstract_origin);
}
