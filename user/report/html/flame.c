/* Flame graphs, with the outermost frame at the top. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/common/memory_words.h"
#include "report/common/narrow.h"
#include "report/flame/flame.h"
#include "report/html/sections.h"

#define WIDTH 1000
#define ROW_HEIGHT 18
#define LETTER_WIDTH 6.7
#define LEAST_WIDTH 2

struct box {
    const char *name;
    size_t depth;
    uint64_t before, weight;
};

typedef VEC(struct box) box_vec;

typedef struct human weight_words(uint64_t weight);

/* A type lies beyond the innermost frame, and then NULL. */
static const char *name_at(const struct flame_stack *stack, size_t depth)
{
    if (depth >= stack->frames.len)
        return depth == stack->frames.len ? stack->type : NULL;
    return stack->frames.at[stack->frames.len - 1 - depth].function;
}

static size_t shared_depth(const struct flame_stack *a, const struct flame_stack *b)
{
    size_t depth = 0;
    while (name_at(a, depth) && text_equal(name_at(a, depth), name_at(b, depth)))
        depth++;
    return depth;
}

static int by_names(const void *left, const void *right)
{
    size_t depth = shared_depth(left, right);
    return text_order(name_at(left, depth), name_at(right, depth));
}

/* Sorted stacks that share their outer frames are neighbours, and widen the same boxes. */
static box_vec boxes_of(struct arena *arena, const flame_vec *stacks, uint64_t *total)
{
    box_vec boxes = {0};
    VEC(size_t) open = {0};
    vec_each(stack, stacks) {
        open.len = stack == stacks->at ? 0 : shared_depth(stack - 1, stack);
        while (name_at(stack, open.len)) {
            vec_push(arena, &boxes, {name_at(stack, open.len), open.len, *total, 0});
            vec_push(arena, &open, boxes.len - 1);
        }
        vec_each(index, &open)
            boxes.at[*index].weight += stack->weight;
        *total += stack->weight;
    }
    return boxes;
}

static void draw_box(struct html *html, const struct box *box, uint64_t total, weight_words *words)
{
    static const char *const warm[] = {"c1", "c3", "c5"};
    double x = html_scaled(box->before, total, WIDTH),
           width = html_scaled(box->weight, total, WIDTH);
    int y = (int)box->depth * ROW_HEIGHT;
    html_put(html,
             "<g><title>%s: %s (%s)</title>"
             "<rect class=%s x=%.1f y=%d width=%.1f height=%d rx=2 />",
             box->name, words(box->weight).text, narrow_share(box->weight, total).text,
             warm[strlen(box->name) % COUNT_OF(warm)], x, y, width - 1, ROW_HEIGHT - 1);
    size_t letters = (size_t)(width / LETTER_WIDTH);
    if (letters > 6)
        html_put(html, "<text x=%.1f y=%d>%s</text>", x + 3, y + ROW_HEIGHT - 5,
                 text_fit(html->arena, box->name, letters - 1));
    html_put(html, "</g>\n");
}

static void write_flame(struct html *html, flame_vec stacks, const char *title, weight_words *words)
{
    if (!stacks.len)
        return;
    vec_sort(&stacks, by_names);
    uint64_t total = 0;
    box_vec boxes = boxes_of(html->arena, &stacks, &total);
    size_t rows = 0;
    vec_each(box, &boxes)
        if (html_scaled(box->weight, total, WIDTH) >= LEAST_WIDTH)
            rows = MAX(rows, box->depth + 1);
    html_put(html, "<h2>%s</h2>\n<svg class='chart flame' viewBox='0 0 %d %d'>\n", title, WIDTH,
             (int)rows * ROW_HEIGHT);
    vec_each(box, &boxes)
        if (html_scaled(box->weight, total, WIDTH) >= LEAST_WIDTH)
            draw_box(html, box, total, words);
    html_put(html, "</svg>\n");
    html_note(html, "Outermost first. The whole width is %s; frames under %g%% of it are left out.",
              words(total).text, 100.0 * LEAST_WIDTH / WIDTH);
}

void html_flames(struct html *html, const struct process_stats *process)
{
    struct process_stats only = *process;
    struct snapshot alone = {.processes = {.at = &only, .len = 1}};
    write_flame(html, flame_stacks(html->arena, &alone, FLAME_PAUSES, html->verbose),
                "Stacks that triggered pauses", human_duration);
    write_flame(html, flame_stacks(html->arena, &alone, FLAME_SAMPLES, html->verbose),
                "Sampled functions, by phase", human_duration);
    if (allocations_are_sampled(process))
        write_flame(html, flame_stacks(html->arena, &alone, FLAME_ALLOCATIONS, html->verbose),
                    "Stacks that allocated", human_bytes);
}
