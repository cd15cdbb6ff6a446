#include "serve/scrape.h"

#include <sys/param.h>

#include <string.h>

#include "base/gzip.h"

struct scrape {
    struct arena arena;
    struct view *view;
    struct encoder encoder;
    struct buffer piece;
    size_t used;       /* of the piece */
    struct gzip *gzip; /* or NULL */
};

static struct view *choose_view(struct scrapes *scrapes)
{
    for (struct view *view = scrapes->views; view < scrapes->views + MAX_VIEWS; view++) {
        if (view->readers)
            continue;
        scrapes->supplier.take(scrapes->supplier.context, &view->snapshot);
        view->families = metrics_from(&view->snapshot.arena, &view->snapshot);
        return scrapes->newest = view;
    }
    return scrapes->newest;
}

struct scrape *scrape_open(struct scrapes *scrapes, const struct exposition *exposition, bool gzip)
{
    struct view *view = choose_view(scrapes);
    view->readers++;
    struct scrape *scrape =
        arena_new_owner(struct scrape, .view = view,
                        .encoder = {.exposition = exposition, .families = &view->families});
    scrape->gzip = gzip ? gzip_new(&scrape->arena) : NULL;
    return scrape;
}

static size_t read_plain(struct scrape *scrape, char *buffer, size_t size)
{
    if (scrape->used == scrape->piece.len && !scrape->encoder.done) {
        encoder_next(&scrape->encoder, &scrape->piece);
        scrape->used = 0;
    }
    size = MIN(size, scrape->piece.len - scrape->used);
    memcpy(buffer, scrape->piece.at + scrape->used, size);
    scrape->used += size;
    return size;
}

static size_t read_compressed(struct scrape *scrape, char *buffer, size_t size)
{
    if (gzip_is_hungry(scrape->gzip)) {
        encoder_next(&scrape->encoder, &scrape->piece);
        gzip_feed(scrape->gzip, scrape->piece.at, scrape->piece.len, scrape->encoder.done);
    }
    return gzip_read(scrape->gzip, buffer, size);
}

static bool has_ended(const struct scrape *scrape)
{
    return scrape->gzip ? gzip_has_ended(scrape->gzip)
                        : scrape->encoder.done && scrape->used == scrape->piece.len;
}

size_t scrape_read(struct scrape *scrape, char *buffer, size_t size)
{
    size_t written = 0;
    while (written < size && !has_ended(scrape))
        written +=
            (scrape->gzip ? read_compressed : read_plain)(scrape, buffer + written, size - written);
    return written;
}

void scrape_free(struct scrape *scrape)
{
    if (--scrape->view->readers == 0)
        snapshot_release(&scrape->view->snapshot);
    buffer_release(&scrape->piece);
    arena_release(&scrape->arena);
}
