#include "serve/scrape.h"

#include <sys/param.h>

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A line repeats the one before it, so a small hash table loses nothing, and is faster. */
#define GZIP_MEMORY_LEVEL 5
#define GZIP_WRAPPER 16

struct scrape {
    struct arena arena;
    struct view *view;
    struct encoder encoder;
    struct bytes piece;
    size_t used; /* of the piece */
    bool gzip, ended;
    z_stream stream;
};

static void release_view(struct view *view)
{
    snapshot_release(&view->snapshot);
    *view = (struct view){0};
}

static struct view *choose_view(struct scrapes *scrapes)
{
    for (struct view *view = scrapes->views; view < scrapes->views + MAX_VIEWS; view++) {
        if (view->readers)
            continue;
        scrapes->source.take(scrapes->source.context, &view->snapshot);
        view->families = metrics_from(&view->snapshot.arena, &view->snapshot);
        return scrapes->newest = view;
    }
    return scrapes->newest;
}

struct scrape *scrape_open(struct scrapes *scrapes, const struct exposition *exposition, bool gzip)
{
    struct view *view = choose_view(scrapes);
    view->readers++;
    struct arena arena = {0};
    struct scrape *scrape = arena_new(&arena, struct scrape);
    *scrape = (struct scrape){.arena = arena,
                              .view = view,
                              .encoder = {.exposition = exposition, .families = &view->families},
                              .gzip = gzip};
    /* This fails only when memory runs out. */
    if (gzip && deflateInit2(&scrape->stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                             GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    return scrape;
}

/* Both take from the rest of the piece, and return how much they wrote. */
static size_t copy_piece(struct scrape *scrape, char *buffer, size_t size)
{
    size = MIN(size, scrape->piece.len - scrape->used);
    memcpy(buffer, scrape->piece.at + scrape->used, size);
    scrape->used += size;
    scrape->ended = scrape->encoder.done && scrape->used == scrape->piece.len;
    return size;
}

static size_t compress_piece(struct scrape *scrape, char *buffer, size_t size)
{
    z_stream *stream = &scrape->stream;
    stream->next_in = (Bytef *)scrape->piece.at + scrape->used;
    stream->avail_in = (uInt)(scrape->piece.len - scrape->used);
    stream->next_out = (Bytef *)buffer;
    stream->avail_out = (uInt)MIN(size, UINT_MAX);
    scrape->ended = deflate(stream, scrape->encoder.done ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END;
    scrape->used = scrape->piece.len - stream->avail_in;
    return (size_t)((char *)stream->next_out - buffer);
}

size_t scrape_read(struct scrape *scrape, char *buffer, size_t size)
{
    size_t written = 0;
    while (written < size && !scrape->ended) {
        if (scrape->used == scrape->piece.len && !scrape->encoder.done) {
            encoder_next(&scrape->encoder, &scrape->piece);
            scrape->used = 0;
        }
        written +=
            (scrape->gzip ? compress_piece : copy_piece)(scrape, buffer + written, size - written);
    }
    return written;
}

void scrape_free(struct scrape *scrape)
{
    if (!scrape)
        return;
    if (scrape->gzip)
        deflateEnd(&scrape->stream);
    if (--scrape->view->readers == 0)
        release_view(scrape->view);
    bytes_release(&scrape->piece);
    struct arena arena = scrape->arena;
    arena_release(&arena);
}
