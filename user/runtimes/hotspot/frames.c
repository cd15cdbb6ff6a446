#include "runtimes/hotspot/frames.h"

#include "base/text.h"
#include "runtimes/hotspot/names.h"

#define READS_FOR_A_STACK 200000
#define MOST_CODE_HEAPS 4
#define FREE_SEGMENT 255
#define WORD sizeof(uint64_t)

struct java_walk {
    struct arena *arena;
    const struct hotspot *jvm;
    const struct captured *thread;
    uint64_t pc, sp, fp; /* the stack pointer is 0 beyond the outermost frame */
};

/* The word so many below an address of the stack. */
static uint64_t below(const struct java_walk *walk, uint64_t address, uint64_t words)
{
    return captured_word(walk->thread, address - words * WORD);
}

static uint64_t code_heap(const struct hotspot *jvm, uint64_t index)
{
    const struct vm_facts *vm = &jvm->vm;
    if (vm->code_heap.size)
        return index ? 0 : vm_get(jvm, 0, vm->code_heap);
    uint64_t list = vm_get(jvm, 0, vm->code_heaps);
    return index < vm_get(jvm, list, vm->list_length)
               ? remote_word(jvm->remote, vm_get(jvm, list, vm->list_items) + index * WORD)
               : 0;
}

/* A heap's map says for each segment how many to go back towards the start of its block. */
static uint64_t blob_around(const struct hotspot *jvm, uint64_t pc)
{
    const struct vm_facts *vm = &jvm->vm;
    for (uint64_t i = 0, heap; i < MOST_CODE_HEAPS && (heap = code_heap(jvm, i)); i++) {
        uint64_t low = vm_get(jvm, heap + vm->code_memory.value, vm->low);
        if (pc < low || pc >= vm_get(jvm, heap + vm->code_memory.value, vm->high))
            continue;
        uint64_t shift = vm_get(jvm, heap, vm->segment_shift) % 64, segment = (pc - low) >> shift,
                 map = vm_get(jvm, heap + vm->segment_map.value, vm->low);
        for (uint64_t back; (back = remote_number(jvm->remote, map + segment, 1)); segment -= back)
            if (back == FREE_SEGMENT || back > segment)
                return 0;
        uint64_t block = low + (segment << shift);
        return vm_get(jvm, block, vm->block_is_used) ? block + vm->block_size.value : 0;
    }
    return 0;
}

/* Where a compiled method keeps its parts. */
struct compiled {
    uint64_t code, places, places_end, scopes, metadata;
};

static struct compiled parts_of(const struct hotspot *jvm, uint64_t blob)
{
    const struct vm_facts *vm = &jvm->vm;
    /* From 23, what never changes lies apart from the code; and from 25 the rest does too. */
    uint64_t apart = vm_get(jvm, blob, vm->immutable_data), base = apart ?: blob;
    uint64_t scopes =
        vm_get(jvm, blob, vm->scopes_begin) ?: base + vm_get(jvm, blob, vm->scopes_offset);
    uint64_t metadata =
        vm->mutable_data.size
            ? vm_get(jvm, blob, vm->mutable_data) + vm_get(jvm, blob, vm->relocation_size)
            : blob + vm_get(jvm, blob, vm->metadata_offset) +
                  (apart ? vm_get(jvm, blob, vm->data_offset) : 0);
    return (struct compiled){
        vm_get(jvm, blob, vm->code_begin) ?: blob + vm_get(jvm, blob, vm->code_offset),
        base + vm_get(jvm, blob, vm->places_offset),
        apart ? scopes : blob + vm_get(jvm, blob, vm->dependencies_offset), scopes, metadata};
}

/* Every call has a place at exactly its return address. With none, the code is another's: 0. */
static uint64_t scope_at(const struct hotspot *jvm, const struct compiled *parts, uint64_t pc)
{
    const struct vm_facts *vm = &jvm->vm;
    uint64_t size = vm->place_size.value ?: 1;
    for (uint64_t low = 0, high = (parts->places_end - parts->places) / size; low < high;) {
        uint64_t middle = low + (high - low) / 2, place = parts->places + middle * size,
                 there =
                     parts->code + (uint64_t)remote_int(jvm->remote, place + vm->place_pc.value);
        if (there == pc)
            return vm_get(jvm, place, vm->place_scope);
        *(there < pc ? &low : &high) = middle + (there < pc);
    }
    return 0;
}

static bool add_method(const struct java_walk *walk, struct known_code *code, uint64_t method,
                       uint32_t offset)
{
    return vec_push(walk->arena, &code->frames,
                    hotspot_method_frame(walk->arena, walk->jvm, method, offset))
        ->function;
}

/* A scope is its caller's, which lies before it; its method's number; and its bytecode's. */
static bool add_scopes(const struct java_walk *walk, struct known_code *code, uint64_t blob,
                       uint64_t pc)
{
    const struct hotspot *jvm = walk->jvm;
    struct compiled parts = parts_of(jvm, blob);
    for (uint64_t scope = scope_at(jvm, &parts, pc); scope && code->frames.len < JIT_MAX_FRAMES;) {
        uint64_t at = parts.scopes + scope, caller = hotspot_take_number(jvm, &at),
                 number = hotspot_take_number(jvm, &at);
        uint32_t offset = hotspot_take_number(jvm, &at) - 1;
        uint64_t method = remote_word(jvm->remote, parts.metadata + (number - 1) * WORD);
        if (caller >= scope || !add_method(walk, code, method, offset))
            return false;
        if (!caller)
            return method == vm_get(jvm, blob, jvm->vm.code_method);
        scope = caller;
    }
    return false;
}

static const struct known_code *keep(const struct java_walk *walk, const struct known_code *code)
{
    return walk->jvm->remote->failed ? NULL : reader_remember(walk->jvm->reader, code);
}

/* A stub has a frame, and stands for no method. NULL if the address is after no call. */
static const struct known_code *code_at_return(const struct java_walk *walk, uint64_t pc)
{
    const struct hotspot *jvm = walk->jvm;
    const struct vm_facts *vm = &jvm->vm;
    struct known_code code = {.key = {pc}};
    const struct known_code *known = reader_recall(jvm->reader, code.key);
    uint64_t blob = known ? 0 : blob_around(jvm, pc);
    if (!blob)
        return known;
    uint64_t name = reader_stamp(jvm->reader, &code, blob + vm->blob_name.value);
    const char *sort = remote_text(walk->arena, jvm->remote, name, sizeof("native nmethod"));
    bool is_native = text_equal(sort, "native nmethod"), is_java = text_equal(sort, "nmethod");
    code.frame_size = vm_get(jvm, blob, vm->frame_words) * WORD;
    if (is_native || is_java)
        reader_stamp(jvm->reader, &code, blob + vm->compile_id.value);
    if ((is_native && !add_method(walk, &code, vm_get(jvm, blob, vm->code_method), NO_BYTECODE)) ||
        (is_java && !add_scopes(walk, &code, blob, pc)))
        return NULL;
    return code.frame_size && code.frame_size <= INT16_MAX * WORD ? keep(walk, &code) : NULL;
}

/* A frame whose code has been given up returns elsewhere, and keeps its address inside it. */
static const struct known_code *leave_compiled(struct java_walk *walk)
{
    const struct hotspot *jvm = walk->jvm;
    const struct known_code *code = code_at_return(walk, walk->pc);
    uint64_t blob = code ? 0 : blob_around(jvm, walk->pc);
    if (blob) {
        uint64_t pc = below(walk, walk->sp + vm_get(jvm, blob, jvm->vm.original_pc), 0);
        code = blob_around(jvm, pc) == blob ? code_at_return(walk, pc) : NULL;
    }
    if (!code)
        return NULL;
    walk->sp += code->frame_size;
    walk->pc = below(walk, walk->sp, 1);
    walk->fp = below(walk, walk->sp, 2);
    return code;
}

static const struct known_code *interpreted(const struct java_walk *walk, uint64_t method)
{
    const struct hotspot *jvm = walk->jvm;
    const struct vm_facts *vm = &jvm->vm;
    struct known_code code = {.key = {method, below(walk, walk->fp, jvm->slots.bytecode), 1}};
    const struct known_code *known = reader_recall(jvm->reader, code.key);
    if (known)
        return known;
    uint64_t body = reader_stamp(jvm->reader, &code, method + vm->body.value),
             pool = reader_stamp(jvm->reader, &code, body + vm->pool.value),
             holder = reader_stamp(jvm->reader, &code, pool + vm->pool_holder.value),
             offset = code.key[1] - (body + vm->body_size.value);
    reader_stamp(jvm->reader, &code, holder + vm->class_name.value);
    return add_method(walk, &code, method, offset < NO_BYTECODE ? (uint32_t)offset : NO_BYTECODE)
               ? keep(walk, &code)
               : NULL;
}

static const struct known_code *leave_interpreted(struct java_walk *walk)
{
    const struct known_code *code =
        interpreted(walk, below(walk, walk->fp, walk->jvm->slots.method));
    walk->sp = below(walk, walk->fp, walk->jvm->slots.sender) ?: walk->fp + 2 * WORD;
    walk->pc = below(walk, walk->fp + WORD, 0);
    walk->fp = below(walk, walk->fp, 0);
    return code;
}

/* The VM has called Java here. Its wrapper, further up the stack, has any earlier Java frame. */
static void leave_call(struct java_walk *walk)
{
    const struct vm_facts *vm = &walk->jvm->vm;
    uint64_t wrapper = below(walk, walk->fp, walk->jvm->slots.wrapper),
             anchor = wrapper + vm->call_anchor.value,
             end = walk->thread->regs[arch->stack_pointer] + walk->thread->stack_size;
    walk->pc = 0;
    if (wrapper <= walk->fp || anchor + 3 * WORD > end)
        return;
    walk->sp = below(walk, anchor + vm->anchor_sp.value, 0);
    walk->fp = below(walk, anchor + vm->anchor_fp.value, 0);
    walk->pc = below(walk, anchor + vm->anchor_pc.value, 0) ?: below(walk, walk->sp, 1);
}

void hotspot_read_frames(struct arena *arena, struct runtime_reader *reader,
                         const struct captured *thread, struct frame_state from, frame_vec *frames)
{
    struct hotspot *jvm = reader->layout;
    const struct vm_facts *vm = &jvm->vm;
    struct java_walk walk = {arena,
                             jvm,
                             thread,
                             from.pc,
                             from.regs[arch->stack_pointer],
                             from.regs[arch->frame_pointer]};
    remote_allow(jvm->remote, READS_FOR_A_STACK);
    if (!jvm->call_stub || !jvm->interpreter.end) {
        uint64_t stubs = vm_get(jvm, 0, vm->interpreter), start = vm_get(jvm, stubs, vm->stubs);
        jvm->interpreter = (struct range){start, start + vm_get(jvm, stubs, vm->stubs_size)};
        jvm->call_stub = vm_get(jvm, 0, vm->call_stub);
    }
    const char *end = TRUNCATED_FRAME;
    for (uint64_t lowest = 0; walk.sp > lowest && walk.pc && frames->len < JIT_MAX_FRAMES;) {
        lowest = walk.sp;
        if (walk.pc == jvm->call_stub) {
            leave_call(&walk);
            continue;
        }
        bool is_interpreted = walk.pc >= jvm->interpreter.start && walk.pc < jvm->interpreter.end;
        if (is_interpreted && !below(&walk, walk.fp, jvm->slots.method))
            break;
        const struct known_code *code =
            is_interpreted ? leave_interpreted(&walk) : leave_compiled(&walk);
        if (!code) {
            end = UNKNOWN_FRAME;
            break;
        }
        vec_each(frame, &code->frames)
            vec_push(arena, frames, *frame);
    }
    if (walk.sp)
        vec_push(arena, frames, {end, .language = reader->process.runtime->language});
}
