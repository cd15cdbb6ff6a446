#include <sys/param.h>

#include <inttypes.h>
#include <pprof.pb-c.h>
#include <string.h>

#include "base/gzip.h"
#include "base/set.h"
#include "report/common/words.h"
#include "report/flame/flame.h"

#define MAPPING_ID 1

static const struct {
    const char *type, *unit;
} sample_types[FLAME_MEASURES] = {
    [FLAME_PAUSES] = {"pause", "nanoseconds"},
    [FLAME_SAMPLES] = {"sampled", "nanoseconds"},
    [FLAME_ALLOCATIONS] = {"alloc_space", "bytes"},
    [FLAME_PHASES] = {"phase", "nanoseconds"},
};

struct builder {
    struct arena *arena;
    struct set known_strings, known_functions, known_locations; /* of struct known */
    VEC(char *) strings;
    VEC(Pprof__Function *) functions;
    VEC(Pprof__Location *) locations;
    VEC(Pprof__ValueType *) types;
    VEC(Pprof__Sample *) samples;
    VEC(int64_t) comments;
};

struct known {
    char *key;
    size_t number;
};

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct known *)a)->key, ((const struct known *)b)->key);
}

/* Returns the key's entry, which has the number `next` if the key is new. */
static const struct known *intern(struct arena *arena, struct set *set, const char *key,
                                  size_t next)
{
    const struct known *found = set_find(set, &(struct known){.key = (char *)key});
    if (found)
        return found;
    struct known *fresh = arena_new(arena, struct known);
    *fresh = (struct known){arena_strdup(arena, key), next};
    return set_add(set, fresh);
}

static int64_t clamped(uint64_t value)
{
    return (int64_t)MIN(value, INT64_MAX);
}

static int64_t string_index(struct builder *builder, const char *text)
{
    const struct known *known =
        intern(builder->arena, &builder->known_strings, text, builder->strings.len);
    if (known->number == builder->strings.len)
        vec_push(builder->arena, &builder->strings, known->key);
    return (int64_t)known->number;
}

static uint64_t pair_id(struct arena *arena, struct set *set, int64_t a, int64_t b, size_t next)
{
    char key[48];
    snprintf(key, sizeof(key), "%" PRId64 " %" PRId64, a, b);
    return intern(arena, set, key, next)->number;
}

static uint64_t function_id(struct builder *builder, const struct source_frame *frame)
{
    int64_t name = string_index(builder, frame->function);
    int64_t file = string_index(builder, frame->file ? frame->file : "");
    uint64_t id =
        pair_id(builder->arena, &builder->known_functions, name, file, builder->functions.len + 1);
    if (id <= builder->functions.len)
        return id;
    Pprof__Function *function = arena_new(builder->arena, Pprof__Function);
    pprof__function__init(function);
    function->id = id;
    function->name = name;
    function->filename = file;
    vec_push(builder->arena, &builder->functions, function);
    return id;
}

static uint64_t location_id(struct builder *builder, const struct source_frame *frame)
{
    uint64_t function = function_id(builder, frame);
    uint64_t id = pair_id(builder->arena, &builder->known_locations, (int64_t)function, frame->line,
                          builder->locations.len + 1);
    if (id <= builder->locations.len)
        return id;
    Pprof__Line *line = arena_new(builder->arena, Pprof__Line);
    pprof__line__init(line);
    line->function_id = function;
    line->line = frame->line;
    Pprof__Location *location = arena_new(builder->arena, Pprof__Location);
    pprof__location__init(location);
    location->id = id;
    location->mapping_id = MAPPING_ID;
    location->n_line = 1;
    location->line = arena_new(builder->arena, Pprof__Line *);
    location->line[0] = line;
    vec_push(builder->arena, &builder->locations, location);
    return id;
}

static void add_type(struct builder *builder, enum flame_measure measure)
{
    Pprof__ValueType *type = arena_new(builder->arena, Pprof__ValueType);
    pprof__value_type__init(type);
    type->type = string_index(builder, sample_types[measure].type);
    type->unit = string_index(builder, sample_types[measure].unit);
    vec_push(builder->arena, &builder->types, type);
}

/* The weight goes to the newest sample type. */
static void add_sample(struct builder *builder, const struct flame_stack *stack)
{
    Pprof__Sample *sample = arena_new(builder->arena, Pprof__Sample);
    pprof__sample__init(sample);
    sample->n_location_id = stack->frames.len;
    sample->location_id = arena_array(builder->arena, uint64_t, stack->frames.len);
    for (size_t i = 0; i < stack->frames.len; i++)
        sample->location_id[i] = location_id(builder, &stack->frames.at[i]);
    sample->value = arena_array(builder->arena, int64_t, FLAME_MEASURES);
    sample->value[builder->types.len - 1] = clamped(stack->weight);
    vec_push(builder->arena, &builder->samples, sample);
    if (!stack->type)
        return;
    Pprof__Label *label = arena_new(builder->arena, Pprof__Label);
    pprof__label__init(label);
    label->key = string_index(builder, "type");
    label->str = string_index(builder, stack->type);
    sample->n_label = 1;
    sample->label = arena_new(builder->arena, Pprof__Label *);
    sample->label[0] = label;
}

static void add_measures(struct builder *builder, const struct snapshot *snapshot, bool verbose)
{
    for (enum flame_measure measure = 0; measure < FLAME_MEASURES; measure++) {
        flame_vec stacks = flame_stacks(builder->arena, snapshot, measure, verbose);
        /* Even an empty profile needs a type. */
        if (stacks.len || (measure == FLAME_PHASES && !builder->types.len))
            add_type(builder, measure);
        vec_each(stack, &stacks)
            add_sample(builder, stack);
    }
    vec_each(sample, &builder->samples)
        (*sample)->n_value = builder->types.len;
}

static void add_comments(struct builder *builder, const struct snapshot *snapshot)
{
    vec_each(process, &snapshot->processes) {
        const char *covered = words_coverage(builder->arena, hot_coverage(process));
        if (!process->modes.allocations.len || !covered)
            continue;
        const char *comment = arena_printf(builder->arena,
                                           "The allocations of PID %d were counted only %s. For "
                                           "exact figures: --max-overhead none",
                                           process->labels.pid, covered);
        vec_push(builder->arena, &builder->comments, string_index(builder, comment));
    }
}

static void write_profile(FILE *out, struct builder *builder, const struct snapshot *snapshot)
{
    /* Without a mapping that has its functions, pprof looks for a binary to take them from. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *mappings[] = {&mapping};
    mapping.id = MAPPING_ID;
    mapping.filename = string_index(builder, "gctrace");
    mapping.has_functions = true;

    Pprof__Profile profile = PPROF__PROFILE__INIT;
    profile.n_sample_type = builder->types.len;
    profile.sample_type = builder->types.at;
    profile.default_sample_type = builder->types.len ? builder->types.at[0]->type : 0;
    profile.n_sample = builder->samples.len;
    profile.sample = builder->samples.at;
    profile.n_mapping = COUNT_OF(mappings);
    profile.mapping = mappings;
    profile.n_location = builder->locations.len;
    profile.location = builder->locations.at;
    profile.n_function = builder->functions.len;
    profile.function = builder->functions.at;
    profile.n_string_table = builder->strings.len;
    profile.string_table = builder->strings.at;
    profile.n_comment = builder->comments.len;
    profile.comment = builder->comments.at;
    profile.time_nanos = clamped(snapshot->started_unix_ns);
    profile.duration_nanos = clamped(snapshot->duration_ns);

    uint8_t *bytes = arena_alloc(builder->arena, pprof__profile__get_packed_size(&profile), 1);
    gzip_write(out, bytes, pprof__profile__pack(&profile, bytes));
}

void pprof_write(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    struct arena arena = {0};
    struct builder builder = {.arena = &arena,
                              .known_strings.compare = by_key,
                              .known_functions.compare = by_key,
                              .known_locations.compare = by_key};
    string_index(&builder, "");
    add_measures(&builder, snapshot, style->verbose);
    add_comments(&builder, snapshot);
    write_profile(out, &builder, snapshot);
    set_release(&builder.known_strings);
    set_release(&builder.known_functions);
    set_release(&builder.known_locations);
    arena_release(&arena);
}
