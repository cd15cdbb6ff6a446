#include "report/common/tree.h"

#include <string.h>

#include "base/set.h"
#include "base/text.h"
#include "model/process_figures.h"
#include "report/common/words.h"

/* The nodes that share a path, one for each kind. */
struct path_nodes {
    const char *path;
    phase_node_vec nodes;
};

struct forest {
    struct arena *arena;
    struct set paths; /* of struct path_nodes */
    phase_node_vec nodes;
};

struct ranked_root {
    struct phase_node *node;
    uint64_t kind_ns, own_ns;
};

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct path_nodes *)a)->path, ((const struct path_nodes *)b)->path);
}

static phase_node_vec *nodes_at(struct forest *forest, const char *path)
{
    struct path_nodes *fresh = arena_new(forest->arena, struct path_nodes);
    fresh->path = path;
    return &((struct path_nodes *)set_add(&forest->paths, fresh))->nodes;
}

static struct phase_node *add_node(struct forest *forest, struct phase_node value)
{
    struct phase_node *node = arena_new(forest->arena, struct phase_node);
    *node = value;
    node->name = text_basename(node->path);
    vec_push(forest->arena, nodes_at(forest, node->path), node);
    vec_push(forest->arena, &forest->nodes, node);
    return node;
}

/* Returns NULL for a root. */
static const char *parent_path(struct forest *forest, const struct phase_node *node)
{
    size_t prefix = (size_t)(node->name - node->path);
    return prefix ? arena_strndup(forest->arena, node->path, prefix - 1) : NULL;
}

struct human phase_cell(const struct phase_node *node, struct figure figure, enum unit unit)
{
    return (node->figures.doubt ? narrow_unmarked : narrow_figure)(figure, unit);
}

uint64_t phase_total_ns(const struct phase_node *node)
{
    return node->stats ? figure_number(node->whole_ns) : node->children_ns;
}

bool phase_is_too_short(const struct phase_node *node)
{
    return node->stats && figure_is_noise(node->whole_ns);
}

static struct phase_node *of_kind(const phase_node_vec *nodes, const char *kind)
{
    vec_each(node, nodes)
        if (text_equal((*node)->kind, kind))
            return *node;
    return NULL;
}

static struct phase_node *only_one_with_room(const phase_node_vec *nodes, uint64_t ns)
{
    struct phase_node *only = NULL;
    vec_each(each, nodes) {
        struct phase_node *node = *each;
        const struct self_figures *self = &node->figures.self;
        uint64_t self_ns = figure_number(self->own_ns) + figure_number(self->unarmed_ns);
        if (!node->stats || !ns ||
            gained(gained(phase_total_ns(node), self_ns), node->children_ns) < ns)
            continue;
        if (only)
            return NULL;
        only = node;
    }
    return only;
}

static void adopt(struct forest *forest, struct phase_node *parent, struct phase_node *child)
{
    uint64_t ns = phase_total_ns(child);
    child->parent = parent;
    vec_push(forest->arena, &parent->children, child);
    for (; parent; parent = parent->stats ? NULL : parent->parent)
        parent->children_ns += ns;
}

static void link_same_kind(struct forest *forest, struct phase_node *node)
{
    const char *path = parent_path(forest, node);
    struct phase_node *parent = path ? of_kind(nodes_at(forest, path), node->kind) : NULL;
    if (parent)
        adopt(forest, parent, node);
}

static void link_orphan(struct forest *forest, struct phase_node *node)
{
    const char *path = node->parent ? NULL : parent_path(forest, node);
    if (!path)
        return;
    const phase_node_vec *candidates = nodes_at(forest, path);
    struct phase_node *parent = of_kind(candidates, node->kind);
    if (!parent)
        parent = only_one_with_room(candidates, phase_total_ns(node));
    if (!parent)
        parent = add_node(
            forest, (struct phase_node){.path = path, .kind = node->kind, .order = node->order});
    adopt(forest, parent, node);
}

static int by_order(const void *a, const void *b)
{
    return ORDER((*(struct phase_node *const *)a)->order, (*(struct phase_node *const *)b)->order);
}

static int by_rank(const void *left, const void *right)
{
    const struct ranked_root *a = left, *b = right;
    int order = ORDER(b->kind_ns, a->kind_ns) ?: text_order(a->node->kind, b->node->kind);
    return order ?: ORDER(b->own_ns, a->own_ns) ?: by_order(&a->node, &b->node);
}

static phase_node_vec ranked_roots(struct forest *forest)
{
    VEC(struct ranked_root) ranked = {0};
    vec_each(node, &forest->nodes)
        if (!(*node)->parent)
            vec_push(forest->arena, &ranked, {.node = *node, .own_ns = phase_total_ns(*node)});
    /* All kind_ns are still 0, so this first sort only brings the roots of each kind together. */
    vec_sort(&ranked, by_rank);
    for (size_t first = 0, end = 0; first < ranked.len;) {
        const char *kind = ranked.at[first].node->kind;
        uint64_t kind_ns = 0;
        while (end < ranked.len && text_equal(ranked.at[end].node->kind, kind))
            kind_ns += ranked.at[end++].own_ns;
        while (first < end)
            ranked.at[first++].kind_ns = kind_ns;
    }
    vec_sort(&ranked, by_rank);
    phase_node_vec roots = {0};
    vec_each(root, &ranked)
        vec_push(forest->arena, &roots, root->node);
    return roots;
}

phase_node_vec phase_trees(struct arena *arena, const struct process_stats *process)
{
    struct forest forest = {.arena = arena, .paths.compare = by_path};
    vec_each(row, &process->phases) {
        add_node(&forest,
                 (struct phase_node){.path = text_printable(arena, row->path),
                                     .kind = row->kind ? text_printable(arena, row->kind) : NULL,
                                     .stats = row,
                                     .figures = phase_figures(process, row),
                                     .whole_ns = phase_whole_total(row),
                                     .order = forest.nodes.len});
    }
    vec_each(node, &forest.nodes)
        link_same_kind(&forest, *node);
    /* This appends the parents that have no row, which are then linked in their turn. */
    for (size_t i = 0; i < forest.nodes.len; i++)
        link_orphan(&forest, forest.nodes.at[i]);
    vec_each(node, &forest.nodes)
        vec_sort(&(*node)->children, by_order);
    set_release(&forest.paths);
    return ranked_roots(&forest);
}

const char *phase_label(struct arena *arena, const struct phase_node *node)
{
    if (text_equal(node->kind, node->parent ? node->parent->kind : NULL))
        return node->name;
    return arena_printf(arena, "%s (%s)", node->name, node->kind ? node->kind : "unknown");
}

static bool is_pause(const struct phase_stats *stats)
{
    return stats && stats->role == GCT_ROLE_PAUSE;
}

static bool has_pause(const struct phase_node *node)
{
    bool any = is_pause(node->stats);
    vec_each(child, &node->children)
        any |= has_pause(*child);
    return any;
}

static struct figure outermost_ns(const struct phase_node *node)
{
    if (node->stats)
        return node->figures.total_ns;
    struct figure sum = {0};
    vec_each(child, &node->children)
        sum = figure_sum(sum, outermost_ns(*child));
    return sum;
}

struct phase_sections phase_sections(struct arena *arena, const struct process_stats *process)
{
    struct phase_sections sections = {
        {{.is_of_pauses = true, .whole_ns = process_timed_pauses_ns(process)}}};
    phase_node_vec roots = phase_trees(arena, process);
    vec_each(root, &roots) {
        struct phase_section *section = &sections.at[!has_pause(*root)];
        if (!section->is_of_pauses)
            section->whole_ns = figure_sum(section->whole_ns, outermost_ns(*root));
        vec_push(arena, &section->roots, *root);
    }
    return sections;
}

uint64_t phase_whole_ns(const struct phase_section *section, const struct phase_stats *row)
{
    bool has_share = figure_is_whole(section->whole_ns) &&
                     !figure_is_too_short(section->whole_ns) &&
                     !(section->is_of_pauses && row->role && !is_pause(row));
    return has_share ? figure_number(section->whole_ns) : 0;
}

string_vec phase_footnotes(struct arena *arena, const struct process_stats *process)
{
    string_vec notes = {0};
    vec_each(phase, &process->phases) {
        const char *why = doubt_of_phase(process, phase);
        if (!why)
            continue;
        const char *covered = words_coverage(arena, phase_coverage(process, phase));
        if (why == why_disarmed && covered)
            why = arena_printf(arena, "its probes were armed %s", covered);
        const char *note = arena_printf(arena, "at least this much: %s", why);
        if (!text_is_among(note, &notes))
            vec_push(arena, &notes, note);
    }
    return notes;
}
