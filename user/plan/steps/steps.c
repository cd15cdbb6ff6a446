#include "plan/steps/steps.h"

#include "base/text.h"
#include "binary/flow/order.h"
#include "plan/place/regions.h"
#include "plan/steps/place_marks.h"

static void add_routines(struct cutting *cutting, const struct rule *step,
                         const struct point *point)
{
    struct draft *draft = cutting->draft;
    vec_each(routine, &step->inside) {
        if (!(draft->modes >> routine->mode & 1))
            continue;
        draft->plan->modes |= 1U << routine->mode;
        draft_add(draft, point,
                  (struct gct_op){.action = GCT_ROUTINE,
                                  .within = cutting->model.within,
                                  .tier = cutting->model.tier,
                                  .routine = (uint8_t)routine->mode,
                                  .label = labels_add(&draft->plan->labels, routine->name)});
    }
}

static void emit(struct cutting *cutting, const struct marking *marking, bool is_callee)
{
    /* A branch can carry a mark for both ways and another for one, which must then come second. */
    for (int conditional = 0; conditional < 2; conditional++) {
        vec_each(mark, &marking->marks) {
            if (!!mark->point.skip_if != conditional)
                continue;
            struct gct_op op = cutting->model;
            op.action = GCT_STEP;
            op.flags |= GCT_IS_STEP | (is_callee ? GCT_LINGERS : 0);
            op.label = labels_add(&cutting->draft->plan->labels, mark->claim->name);
            draft_add(cutting->draft, &mark->point, op);
            struct step *step = mark->claim->step;
            if (step) {
                add_routines(cutting, step->rule, &mark->point);
                step->probes++;
                step->stepped += mark->point.insn->cost != PROBE_EMULATED;
            }
        }
    }
}

/* One region for each row, of the work that it has in this function. */
static void add_regions(struct cutting *cutting, const struct marking *marking)
{
    struct draft *draft = cutting->draft;
    string_vec names = {0};
    vec_each(mark, &marking->marks) {
        const char *name = mark->claim->name;
        if (!name || text_is_among(name, &names))
            continue;
        vec_push(marking->arena, &names, name);
        struct outline outline = {.region = {.label = labels_add(&draft->plan->labels, name),
                                             .rule = cutting->model.rule,
                                             .within = cutting->model.within,
                                             .is_stretch = true}};
        vec_each(node, &marking->code->nodes)
            if (text_equal(marking->claims[node->index].name, name))
                vec_push(marking->arena, &outline.nodes, node);
        outline_finish(draft, &outline);
    }
}

void steps_add(struct cutting *cutting, const struct rule *rule, const code_vec *parent)
{
    struct binary *binary = cutting->draft->binary;
    struct step *step = vec_push(&binary->arena, &cutting->steps, {.rule = rule});
    vec_each(alternative, &rule->find) {
        struct error ignored;
        if (alternative->begin.type != LOCATE_FIELD || binary_dwarf(binary))
            continue;
        if (locate(binary, &alternative->begin, parent, &step->anchors, &ignored) == 0)
            return;
        step->anchors = (struct located){0};
    }
}

/* Whether a step was found in the call's callee, or in a function that the callee calls. */
static bool leads_to_anchor(const struct cutting *cutting, const struct code *code,
                            const struct node *call, int depth)
{
    struct code *callee = depth < FIELD_MAX_DEPTH ? locate_direct_callee(code, call) : NULL;
    if (!callee)
        return false;
    vec_each(step, &cutting->steps)
        vec_each(anchor, &step->anchors.spots)
            if (anchor->code == callee)
                return true;
    vec_each(node, &callee->nodes)
        if (leads_to_anchor(cutting, callee, node, depth + 1))
            return true;
    return false;
}

static node_vec calls_through(const struct cutting *cutting, struct code *code)
{
    node_vec calls = locate_calls_in(code, &(struct locator){.names = cutting->through});
    bool has_anchors = false;
    vec_each(step, &cutting->steps)
        has_anchors |= step->anchors.spots.len > 0;
    vec_each(node, &code->nodes)
        if (has_anchors && leads_to_anchor(cutting, code, node, 0))
            vec_push(&code->binary->arena, &calls, node);
    return calls;
}

static int cut(struct cutting *cutting, struct code *code, bool is_callee, struct error *error)
{
    struct arena *arena = &code->binary->arena;
    size_t count = code->nodes.len;
    if (!u64_vec_add(arena, &cutting->visited, code->entry->insn.address))
        return 0;
    struct marking marking = {
        .arena = arena,
        .code = code,
        .claims = claims_of(code, &cutting->steps, &cutting->brief, cutting->lone),
        .order = order_from_entry(arena, code),
        .passes_through = arena_array(arena, bool, count),
        .marked = arena_array(arena, const struct claim *, count),
        .taken = arena_array(arena, const struct claim *, count),
        .fallen = arena_array(arena, const struct claim *, count),
        .running = arena_array(arena, const char *, count),
    };
    node_vec calls = calls_through(cutting, code);
    vec_each(call, &calls) {
        uint64_t address = binary_callee(code->binary, &(*call)->insn).address;
        if ((*call)->loop || !address)
            continue;
        struct code *callee = code_at(code->binary, address, error);
        if (!callee || cut(cutting, callee, true, error) < 0)
            return -1;
        marking.passes_through[(*call)->index] = true;
    }
    if (!marking.claims)
        return 0;
    if (code->entry->loop && marking.claims[code->entry->index].loop &&
        marking.claims[code->entry->index].name)
        return fail(error, "its loop starts at the first instruction of its function, which leaves "
                           "no place for a probe");
    if (place_marks(&marking, error) < 0)
        return -1;
    emit(cutting, &marking, is_callee);
    if (cutting->model.within)
        add_regions(cutting, &marking);
    return 0;
}

int steps_cut(struct cutting *cutting, struct code *code, struct error *error)
{
    return cut(cutting, code, false, error);
}
