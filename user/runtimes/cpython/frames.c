/* The frames of the thread that runs a collection. */

#include <sys/param.h>
#include <unistr.h>

#include "base/units.h"
#include "runtimes/cpython/cpython.h"
#include "runtimes/cpython/lines.h"

#define POINTER_TAGS 7
#define OWNED_BY_GENERATOR 1
#define FIRST_OWNER_IN_C 3
#define TEXT_IS_COMPACT 8
#define TEXT_IS_ASCII 16
#define WIDEST_CHARACTER 4

enum fetch {
    ROOT = 1,
    THREADS,
    THREAD,
    FRAME_HOLDER,
    FRAME,
    CALLER,
    POSITION,
    OWNER,
    TAGGED_CODE,
    CODE,
    CODE_FIELDS,
    /* Without the GIL, each thread can run a copy of the bytecode. */
    COPIES,
    COPY_INDEX,
    BYTECODE,
    /* Each of these has the object, its length, and a copy of it. */
    NAME,
    FILE_NAME = NAME + 3,
    LINES = FILE_NAME + 3,
    FETCHES = LINES + 3,
};

static void add_object(struct gct_fetch *fetches, uint8_t first, uint64_t field, uint64_t length,
                       uint64_t header, uint8_t unit)
{
    fetches[first] = fetch_pointer(CODE, field);
    fetches[first + 1] = fetch_pointer(first, length);
    fetches[first + 2] = fetch_copy(first, (uint16_t)header, first + 1, unit);
}

static void add_thread(struct gct_fetch *fetches, const struct cpython_layout *layout,
                       uint64_t root)
{
    fetches[ROOT] = fetch_pointer(0, root);
    fetches[THREAD] = fetch_address(ROOT, 0);
    if (layout->first_thread) {
        fetches[THREADS] = fetch_pointer(ROOT, layout->first_thread);
        fetches[THREAD] = (struct gct_fetch){.kind = GCT_FIND_THREAD,
                                             .base = THREADS,
                                             .link = (uint16_t)layout->next_thread,
                                             .key = (uint16_t)layout->thread_id};
    }
    fetches[FRAME_HOLDER] =
        (layout->c_frame ? fetch_pointer : fetch_address)(THREAD, layout->c_frame);
    fetches[FRAME] = fetch_pointer(FRAME_HOLDER, layout->current_frame);
}

static void add_frame(struct gct_fetch *fetches, const struct cpython_layout *layout)
{
    fetches[CALLER] = fetch_pointer(FRAME, layout->caller);
    fetches[POSITION] =
        fetch_load(FRAME, layout->position, layout->bytecode ? sizeof(uint64_t) : sizeof(int32_t));
    if (layout->owner)
        fetches[OWNER] = fetch_load(FRAME, layout->owner, 1);
    fetches[TAGGED_CODE] = fetch_pointer(FRAME, layout->code);
    fetches[CODE] = fetch_address(TAGGED_CODE, 0);
    fetches[CODE].tags = POINTER_TAGS;
    uint64_t last_field = MAX(layout->first_line, layout->first_traceable);
    fetches[CODE_FIELDS] = fetch_copy(CODE, (uint16_t)(last_field + sizeof(int32_t)), 0, 0);
    fetches[BYTECODE] = fetch_address(CODE, layout->bytecode);
    if (layout->free_threaded && layout->bytecode_copies) {
        fetches[COPIES] = fetch_pointer(CODE, layout->bytecode_copies);
        fetches[COPY_INDEX] = fetch_load(FRAME, layout->code_copy, sizeof(int32_t));
        fetches[BYTECODE] = fetch_pointer(COPIES, sizeof(uint64_t));
        fetches[BYTECODE].count = COPY_INDEX;
        fetches[BYTECODE].unit = sizeof(uint64_t);
    }
    add_object(fetches, NAME, layout->name, layout->text_length, layout->wide_data,
               WIDEST_CHARACTER);
    add_object(fetches, FILE_NAME, layout->file, layout->text_length, layout->wide_data,
               WIDEST_CHARACTER);
    add_object(fetches, LINES, layout->lines, layout->bytes_size, layout->bytes_data, 1);
}

const void *cpython_write_recipe(struct arena *arena, const struct runtime_process *process,
                                 struct gct_recipe *recipe, struct error *error)
{
    struct cpython_layout *layout = arena_new(arena, struct cpython_layout);
    if (cpython_layout(process, layout, error) < 0)
        return NULL;
    const char *root = layout->first_thread ? MAIN_INTERPRETER : GIL_HOLDER;
    const struct variable *variable = variable_find(process->variables, root);
    if (!variable || variable->loads != 1) {
        error_set(error, 0, "%s does not show where the threads are", root);
        return NULL;
    }
    *recipe = (struct gct_recipe){.frame = FRAME, .next = CALLER, .length = FETCHES};
    add_thread(recipe->fetches, layout, runtime_address(process, root));
    add_frame(recipe->fetches, layout);
    return layout;
}

static bool has_type(const struct cpython_layout *layout, const struct fetched *copy, uint64_t type)
{
    return type && fetched_number(copy, layout->type, sizeof(type)) == type;
}

/* NULL if the copy is not all of a compact string. */
static const char *text_of(struct arena *arena, const struct cpython_layout *layout,
                           const struct fetched *object)
{
    const struct fetched *copy = &object[2];
    uint64_t length = object[1].number,
             state =
                 fetched_number(copy, layout->text_state, sizeof(uint32_t)) >> layout->state_shift;
    size_t width = state & 7,
           start = state & TEXT_IS_ASCII ? layout->ascii_data : layout->wide_data;
    if (!(state & TEXT_IS_COMPACT) || !width || width > WIDEST_CHARACTER ||
        length > GCT_COPY_BYTES || start + length * width > copy->number)
        return NULL;
    uint8_t *text = arena_array(arena, uint8_t, length * WIDEST_CHARACTER + 1), *end = text;
    for (size_t i = 0; i < length; i++) {
        int size = u8_uctomb(end, (ucs4_t)fetched_number(copy, start + i * width, width),
                             WIDEST_CHARACTER);
        if (size <= 0)
            *end = '?';
        end += MAX(size, 1);
    }
    return (const char *)text;
}

/* In bytes; negative before the first instruction. */
static int64_t place_of(const struct cpython_layout *layout, const struct fetched *values)
{
    if (layout->bytecode)
        return (int64_t)(values[POSITION].number - values[BYTECODE].number);
    return (int64_t)(int32_t)values[POSITION].number * (layout->minor == 10 ? 2 : 1);
}

static uint32_t line_of(const struct cpython_layout *layout, const struct fetched *values,
                        int64_t place)
{
    const struct fetched *copy = &values[LINES + 2];
    uint32_t first =
        (uint32_t)fetched_number(&values[CODE_FIELDS], layout->first_line, sizeof(first));
    size_t size = gained(copy->number, layout->bytes_data);
    if (place < 0)
        return first;
    if (!has_type(layout, copy, layout->bytes_type) || copy->number < layout->bytes_data ||
        (size < values[LINES + 1].number && cpython_needs_whole_table(layout->minor)))
        return 0;
    return cpython_line(layout->minor, (struct bytes){copy->bytes + layout->bytes_data, size},
                        first, (uint64_t)place);
}

/* Like the runtime's own tracebacks, this leaves out frames that are still being set up. */
enum frame_reading cpython_read_frame(struct arena *arena, const void *known,
                                      const struct fetched *values, struct source_frame *frame)
{
    const struct cpython_layout *layout = known;
    const struct fetched *code = &values[CODE_FIELDS];
    if (values[OWNER].number >= FIRST_OWNER_IN_C)
        return FRAME_HIDDEN;
    if (!has_type(layout, code, layout->code_type))
        return FRAME_INVALID;
    int64_t place = place_of(layout, values);
    if (!fetched_number(code, layout->first_line, sizeof(uint32_t)) ||
        (layout->first_traceable && values[OWNER].number != OWNED_BY_GENERATOR &&
         place < 2 * (int64_t)fetched_number(code, layout->first_traceable, sizeof(uint32_t))))
        return FRAME_HIDDEN;
    bool named = has_type(layout, &values[NAME + 2], layout->text_type),
         placed = has_type(layout, &values[FILE_NAME + 2], layout->text_type);
    *frame =
        (struct source_frame){.function = named ? text_of(arena, layout, &values[NAME]) : NULL,
                              .file = placed ? text_of(arena, layout, &values[FILE_NAME]) : NULL,
                              .line = line_of(layout, values, place)};
    return FRAME_SHOWN;
}
