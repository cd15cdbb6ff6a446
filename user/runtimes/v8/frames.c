#include "runtimes/v8/frames.h"

#include "runtimes/v8/pages.h"
#include "runtimes/v8/positions.h"

#define READS_FOR_A_STACK 2000000
#define CODE_ALIGNMENT 32
#define MOST_INLINED 64

/* What V8 does not publish. From Node 22, two tables lie just before the code's wrapper. */
#define CODE_TABLES_OF_20 16
#define BYTECODE_POSITIONS_OF_20 32
#define BYTECODE_POSITIONS 24
#define STREAM_CODE 8
#define INLINING_SIZE 16

/* For the call of an allocator that lies out of line. */
#define LONGEST_CALL 32
#define LONGEST_WAY_BACK 256

struct js_frame {
    uint64_t pc, shared;
    uint64_t bytecode, bytecode_offset; /* both 0 unless the interpreter may be running it */
    bool is_innermost;
};

static bool is_code_around(const struct v8 *v8, uint64_t code, uint64_t pc)
{
    return v8_type(v8, code) == v8->is.code_type &&
           pc - v8_field(v8, code, v8->is.code_start) <=
               remote_number(v8->remote, v8_place(code, v8->is.code_size), sizeof(uint32_t));
}

/* Instructions follow a header that points to the rest. Returns that header's address, or 0. */
static uint64_t stream_around(const struct v8 *v8, uint64_t pc)
{
    uint64_t at = (pc & ~(uint64_t)(CODE_ALIGNMENT - 1)) - v8->is.stream_header, header[2];
    for (; pc - at < V8_PAGE && remote_read(v8->remote, at, header, sizeof(header));
         at -= CODE_ALIGNMENT)
        if ((header[0] & header[1] & 1) && v8_type_in_map(v8, header[0]) == v8->is.stream_type)
            return is_code_around(v8, header[1], pc) ? at : 0;
    return 0;
}

/* Where straight code from the address jumps back to, or 0. */
static uint64_t way_back(const struct v8 *v8, uint64_t pc, uint64_t start)
{
    uint8_t bytes[LONGEST_WAY_BACK];
    struct machine_code code = {pc, bytes, sizeof(bytes)};
    struct insn insn = {.flow = FLOW_NEXT, .address = pc};
    code.size = memory_read_some(v8->remote->memory, pc, bytes, sizeof(bytes));
    while (insn.flow == FLOW_NEXT)
        if (insn_end(&insn) >= pc + code.size || !arch->decode(code, insn_end(&insn), &insn))
            return 0;
    return insn.flow == FLOW_JUMP && insn.target >= start && insn.target < pc ? insn.target : 0;
}

/*
 * An allocator's call lies after the rest of its function, and only newer releases of the top
 * compiler give it a position. The middle one has that of the allocation before the way back. In
 * Node 20 it follows, where the object is filled in.
 */
static uint64_t position_in(const struct v8 *v8, uint64_t table, uint64_t start,
                            bool is_middle_tier, const struct js_frame *frame)
{
    uint64_t offset = frame->pc - 1 - start;
    struct v8_position position = v8_position_at(v8, table, offset, false);
    if (is_middle_tier && !v8_position_at(v8, table, offset, true).packed) {
        uint64_t back = way_back(v8, frame->pc, start);
        return back ? v8_position_at(v8, table, back - 1 - start, false).packed
               : offset - position.code_offset > LONGEST_WAY_BACK ? 0
                                                                  : position.packed;
    }
    uint64_t back =
        v8->is_of_node_20 && frame->is_innermost && offset - position.code_offset > LONGEST_CALL
            ? way_back(v8, frame->pc, start)
            : 0;
    return back ? v8_position_at(v8, table, back - start, true).packed : position.packed;
}

static uint64_t element(const struct v8 *v8, uint64_t array, uint64_t index)
{
    return index < v8_number(v8, array, v8->is.array_length)
               ? v8_field(v8, array, v8->is.array_data + index * V8_WORD)
               : 0;
}

/*
 * Appends the functions that are inlined at the position, and returns the position in the
 * outermost. An inlined call is its own position, and the number of its function: negative for the
 * outermost.
 */
static uint64_t add_inlined(struct arena *arena, struct v8 *v8, struct known_code *known,
                            uint64_t data, uint64_t position, uint64_t outermost)
{
    uint64_t calls = v8_position_inlining(position) ? element(v8, data, v8->is.inlinings_index) : 0;
    for (uint64_t number; (number = v8_position_inlining(position));) {
        uint64_t call = v8_place(calls, v8->is.array_data) + (number - 1) * INLINING_SIZE;
        int32_t index = remote_int(v8->remote, call + V8_WORD);
        uint64_t shared =
            index < 0 ? outermost
                      : element(v8, element(v8, data, v8->is.literals_index), (uint64_t)index);
        struct source_frame frame = v8_frame_at(arena, v8, shared & ~2ULL, position);
        if (!frame.function || known->frames.len >= MOST_INLINED ||
            number * INLINING_SIZE > v8_number(v8, calls, v8->is.array_length)) {
            known->frames.len = 0;
            return 0;
        }
        vec_push(arena, &known->frames, frame);
        position = remote_word(v8->remote, call);
    }
    return position;
}

/* Whether optimised code was made for the function. Newer releases wrap it. */
static bool is_made_for(const struct v8 *v8, uint64_t data, uint64_t shared)
{
    uint64_t own = element(v8, data, v8->is.inlinings_index - 1);
    return own == shared ||
           (v8_type(v8, own) != v8->is.shared_type && own && v8_field(v8, own, V8_WORD) == shared);
}

/* 0 if the code has no positions, has gone, or is another function's by now. */
static uint64_t compiled_position(struct arena *arena, struct v8 *v8, struct known_code *known,
                                  const struct js_frame *frame)
{
    uint64_t stream = stream_around(v8, frame->pc);
    if (!stream)
        return 0;
    uint64_t code = reader_stamp(v8->reader, known, stream + STREAM_CODE),
             tables = v8->is_of_node_20 ? CODE_TABLES_OF_20 : v8->is.code_wrapper - 2 * V8_WORD,
             data = reader_stamp(v8->reader, known, v8_place(code, tables));
    uint64_t kind = v8_field(v8, code, v8->is.code_flags) & v8->is.kind_mask;
    if (kind <= v8->is.baseline_kind || !is_made_for(v8, data, frame->shared))
        return 0;
    uint64_t position =
        position_in(v8, v8_field(v8, code, tables + V8_WORD), v8_field(v8, code, v8->is.code_start),
                    kind == v8->is.baseline_kind + 1, frame);
    return add_inlined(arena, v8, known, data, position, frame->shared);
}

static uint64_t interpreted_position(const struct v8 *v8, struct known_code *known,
                                     const struct js_frame *frame)
{
    if (v8_type(v8, frame->bytecode) != v8->is.bytecode_type)
        return 0;
    uint64_t table =
        reader_stamp(v8->reader, known,
                     v8_place(frame->bytecode,
                              v8->is_of_node_20 ? BYTECODE_POSITIONS_OF_20 : BYTECODE_POSITIONS));
    return v8_position_at(v8, table, frame->bytecode_offset + 1 - v8->is.bytecode_data, false)
        .packed;
}

/* NULL if the function has moved. */
static const struct known_code *code_of(struct arena *arena, struct v8 *v8,
                                        const struct js_frame *frame)
{
    struct known_code code = {
        .key = {frame->pc, frame->shared, frame->bytecode_offset << 1 | frame->is_innermost}};
    v8->remote->failed = false;
    const struct known_code *known = reader_recall(v8->reader, code.key);
    if (known)
        return known;
    reader_stamp(v8->reader, &code, v8_place(frame->shared, 0));
    reader_stamp(v8->reader, &code, v8_place(frame->shared, v8->is.shared_name));
    uint64_t position = frame->bytecode ? interpreted_position(v8, &code, frame)
                                        : compiled_position(arena, v8, &code, frame);
    if (v8->remote->failed)
        code.frames.len = position = 0;
    v8->remote->failed = false;
    struct source_frame outermost = v8_frame_at(arena, v8, frame->shared, position);
    vec_push(arena, &code.frames, outermost);
    return outermost.function && !v8->remote->failed ? reader_remember(v8->reader, &code) : NULL;
}

/* V8's own code, such as the interpreter, has no header and never moves. */
static bool is_built_in(const struct v8 *v8, uint64_t pc)
{
    struct known_code code = {.key = {pc}};
    if (reader_recall(v8->reader, code.key))
        return true;
    return !stream_around(v8, pc) && !v8->reader->is_gone && reader_remember(v8->reader, &code);
}

/* Code that took a loop over from the interpreter has left that one's place in the frame. */
static struct js_frame frame_at(const struct v8 *v8, const struct captured *thread, uint64_t pc,
                                struct gct_pin pin)
{
    uint64_t offset = captured_word(thread, pin.frame_pointer + v8->is.frame_bytecode_offset),
             bytecode = captured_word(thread, pin.frame_pointer + v8->is.frame_bytecode);
    bool is_interpreted =
        (bytecode & 1) && !(uint32_t)offset && offset >> 32 >= v8->is.bytecode_data - 2 &&
        !reader_recall(v8->reader, (uint64_t[CODE_KEYS]){pc, pin.value}) &&
        !reader_recall(v8->reader, (uint64_t[CODE_KEYS]){pc, pin.value, 1}) && is_built_in(v8, pc);
    return (struct js_frame){pc, pin.value, is_interpreted ? bytecode : 0,
                             is_interpreted ? offset >> 32 : 0, false};
}

void v8_read_frames(struct arena *arena, struct runtime_reader *reader,
                    const struct captured *thread, struct frame_state from, frame_vec *frames)
{
    struct v8 *v8 = reader->layout;
    const char *language = reader->process.runtime->language;
    uint64_t pointer = thread->regs[arch->frame_pointer], pc = 0, inner = 0;
    size_t pins = 0;
    (void)from;
    remote_allow(v8->remote, READS_FOR_A_STACK);
    for (; pointer > inner && frames->len < JIT_MAX_FRAMES && pins < GCT_MAX_PINS;
         inner = pointer, pointer = captured_word(thread, pointer)) {
        if (pins < thread->pin_count && thread->pins[pins].frame_pointer == pointer) {
            struct js_frame frame = frame_at(v8, thread, pc, thread->pins[pins++]);
            frame.is_innermost = !frames->len;
            const struct known_code *code = code_of(arena, v8, &frame);
            /* Before the first of JavaScript's, a native frame can look as if it had a function. */
            if (!code && v8_type(v8, frame.shared) == V8_NO_TYPE && frames->len)
                vec_push(arena, frames, {UNKNOWN_FRAME, .language = language});
            for (size_t i = 0; code && i < code->frames.len; i++)
                vec_push(arena, frames, code->frames.at[i]);
        }
        pc = captured_word(thread, pointer + V8_WORD);
    }
    bool is_cut =
        pointer > inner || inner - thread->regs[arch->stack_pointer] >= thread->stack_size;
    if (is_cut && frames->len)
        vec_push(arena, frames, {TRUNCATED_FRAME, .language = language});
}
