#include "unwind/confined/image.h"

#include "binary/elf/names.h"
#include "runtimes/runtime.h"
#include "unwind/answers.h"
#include "unwind/confined/rule_read.h"
#include "unwind/confined/source.h"

struct image {
    struct arena arena;
    const char *path;
    struct elf_file *file; /* NULL if it could not be read */
    struct binary binary;
    struct source *source;
    bool has_source;
};

struct image *image_open(int fd, const char *path, const struct debug_search *search)
{
    struct error ignored;
    struct image *image =
        arena_new_owner(struct image, .path = path, .file = elf_file_open(fd, path, &ignored));
    if (image->file)
        binary_init(&image->binary, image->file, search, runtimes_traits(image->file));
    return image;
}

uint64_t image_shift(const struct image *image, uint64_t offset, uint64_t size)
{
    if (image->file)
        vec_each(segment, &image->file->segments)
            if (segment->executable && offset < segment->offset + segment->bytes.size &&
                segment->offset < offset + size)
                return segment->address - segment->offset;
    return 0;
}

static struct source *source_of(struct image *image)
{
    if (image->file && !image->has_source)
        image->source = source_open(&image->binary);
    image->has_source = true;
    return image->source;
}

static enum stack_edge edge_at(struct binary *binary, uint64_t address)
{
    if (!binary->traits->stack_edge)
        return STACK_CONTINUES;
    const struct symbol *symbol = symbols_function_at(binary_symbols(binary), address);
    return symbol ? binary->traits->stack_edge(symbol->name) : STACK_CONTINUES;
}

struct frame_rule image_rule(struct image *image, uint64_t address)
{
    if (!image->file)
        return (struct frame_rule){.kind = FRAME_UNKNOWN};
    enum stack_edge edge = edge_at(&image->binary, address);
    if (edge != STACK_CONTINUES)
        return (struct frame_rule){.kind = edge == STACK_ENDS ? FRAME_OUTERMOST : FRAME_UNKNOWN};
    struct frame_rule rule = rule_read(binary_frames(&image->binary)->cfi, address);
    if (rule.kind == FRAME_UNKNOWN && source_of(image))
        rule = rule_read(source_cfi(image->source), address);
    return rule.kind == FRAME_UNKNOWN && image->binary.traits->keeps_frame_pointer
               ? rule_of_frame_pointer()
               : rule;
}

const char *image_function(struct image *image, struct arena *arena, uint64_t address)
{
    if (image->file) {
        struct range range;
        bool has_range = binary_range(&image->binary, address, &range);
        const struct symbol *symbol = symbols_function_at(binary_symbols(&image->binary), address);
        /* A symbol without a size would claim the unnamed functions after it. */
        if (symbol && (!has_range || symbol->address >= range.start))
            return name_demangle(arena, symbol->name);
        if (has_range)
            address = range.start;
    }
    return name_by_place(arena, image->path, address);
}

frame_vec image_frames(struct image *image, struct arena *arena, uint64_t address)
{
    frame_vec frames = {0};
    if (source_of(image))
        frames = source_frames(image->source, arena, address);
    const struct traits *traits = image->file ? image->binary.traits : &c_traits;
    if (!frames.len && traits->read_frames)
        frames = traits->read_frames(arena, &image->binary, address);
    if (!frames.len)
        vec_push(arena, &frames, {0});
    frames.at[frames.len - 1].function = image_function(image, arena, address);
    vec_each(frame, &frames)
        frame->language = traits->language_of ? traits->language_of(frame->function) : NULL;
    return frames;
}

const char *image_allocated_type(struct image *image, struct arena *arena, uint64_t address)
{
    if (!image->file || !image->binary.traits->allocated_type)
        return NULL;
    return image->binary.traits->allocated_type(arena, &image->binary, address);
}
