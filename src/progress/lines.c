#include "progress/lines.h"

#include <math.h>
#include <string.h>

enum { ESCAPE = 0x1b, DELETE = 0x7f, OVERLAP_BYTES = 512 };
static const double REST_S = 0.02;

static void offer(line_splitter *lines, line_stream *stream, bool open_end) {
    output_line *line = &stream->line;
    line->text[line->length] = '\0';
    size_t blanks = strspn(line->text, " \t"), rest = line->length - blanks;
    if (rest == 0) return;
    memcpy(lines->last, line->text + blanks, rest < QUOTE_BYTES ? rest + 1 : QUOTE_BYTES - 1);
    line->open_end = open_end;
    line->number = stream->newlines + 1;
    stream->offered = true;
    if (!stream->taken && !stream->damaged) stream->taken = lines->taker.take(lines->taker.context, line);
}

static void end_line(line_splitter *lines, line_stream *stream) {
    offer(lines, stream, false);
    stream->line.length = 0;
    stream->line.open_start = stream->taken = stream->damaged = false;
}

/* The pieces of a long line overlap, so that a match across the cut is whole in the second. */
static void begin_next_piece(line_splitter *lines, line_stream *stream) {
    output_line *line = &stream->line;
    offer(lines, stream, true);
    size_t from = line->length - OVERLAP_BYTES;
    from += strspn(line->text + from, "0123456789.,_'eE+-"); /* never the tail of a number */
    line->length -= from;
    memmove(line->text, line->text + from, line->length);
    line->open_start = true;
    stream->taken = stream->damaged = false;
}

static void add_text(line_splitter *lines, line_stream *stream, const char *text, size_t size,
                     double time_s) {
    output_line *line = &stream->line;
    while (size > 0) {
        if (line->length == LINE_BYTES) begin_next_piece(lines, stream);
        size_t room = LINE_BYTES - line->length, part = size < room ? size : room;
        memcpy(line->text + line->length, text, part);
        line->length += part;
        line->time_s = time_s;
        stream->offered = false;
        text += part;
        size -= part;
    }
}

/* By ECMA-48. Returns what the byte amounts to: a space, a return if the cursor jumps, or 0. */
static char follow_escape(escape_state *state, unsigned char byte) {
    escape_state before = *state;
    *state = ESCAPE_NONE;
    if (before == ESCAPE_STRING) {
        if (byte != '\a') *state = before;
    } else if (before == ESCAPE_SEQUENCE) {
        if (byte < '@') *state = before;
        if (byte == 'C') return ' ';
        if (byte && strchr("ABDEFGHdfu", byte)) return '\r';
    } else if (byte < '0') {
        *state = ESCAPE_CHARACTER_SET;
    } else if (before == ESCAPE_BEGUN) {
        if (byte == '[') *state = ESCAPE_SEQUENCE;
        if (strchr("]PX^_", byte)) *state = ESCAPE_STRING;
        if (strchr("8DEM", byte)) return '\r';
    }
    return 0;
}

static void add_special(line_splitter *lines, line_stream *stream, char byte, double time_s) {
    if (byte == ESCAPE) {
        stream->escape = ESCAPE_BEGUN;
        return;
    }
    /* A line's end also ends an escape, so that a broken one costs one line at most. */
    if (stream->escape != ESCAPE_NONE && byte != '\n' && byte != '\r') {
        byte = follow_escape(&stream->escape, (unsigned char)byte);
        if (!byte) return;
    }
    stream->escape = ESCAPE_NONE;
    if (byte == '\n' || byte == '\r' || byte == '\b')
        end_line(lines, stream);
    else
        add_text(lines, stream, " ", 1, time_s);
    stream->newlines += byte == '\n';
}

static bool is_text(unsigned char byte) { return (byte >= ' ' && byte != DELETE) || byte == '\t'; }

void lines_feed(line_splitter *lines, const output_chunk *chunk) {
    line_stream *stream = &lines->streams[chunk->stream];
    stream->line.stream = chunk->stream;
    if (chunk->after_loss) {
        offer(lines, stream, true);
        stream->line.length = 0;
        stream->escape = ESCAPE_NONE;
        stream->damaged = true;
    }
    for (size_t at = 0; at < chunk->size;) {
        size_t start = at;
        if (stream->escape == ESCAPE_NONE)
            while (at < chunk->size && is_text((unsigned char)chunk->bytes[at])) at++;
        add_text(lines, stream, chunk->bytes + start, at - start, chunk->time_s);
        if (at < chunk->size) add_special(lines, stream, chunk->bytes[at++], chunk->time_s);
    }
}

void lines_flush(line_splitter *lines, double now_s) {
    int older = lines->streams[1].line.time_s < lines->streams[0].line.time_s;
    for (int i = 0; i < OUTPUT_STREAMS; i++) {
        line_stream *stream = &lines->streams[(older + i) % OUTPUT_STREAMS];
        if (isinf(now_s))
            end_line(lines, stream);
        else if (!stream->offered && now_s >= stream->line.time_s + REST_S)
            offer(lines, stream, true);
    }
}

/* The length of the printable UTF-8 character at `text`, or 0. */
static size_t character_bytes(const unsigned char *text, size_t length) {
    unsigned lead = text[0];
    if (lead < 0x80) return lead >= ' ' && lead != DELETE;
    size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || size > length) return 0;
    unsigned low = lead == 0xc2 || lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < size; i++, low = 0x80, high = 0xbf)
        if (text[i] < low || text[i] > high) return 0;
    return size;
}

void lines_quote(const char *text, size_t length, char quote[QUOTE_BYTES]) {
    if (length >= QUOTE_BYTES) length = QUOTE_BYTES - 1;
    memcpy(quote, text, length);
    quote[length] = '\0';
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        size = character_bytes((const unsigned char *)quote + at, length - at);
        if (!size) quote[at] = quote[at] == '\t' ? ' ' : '?';
    }
}

void lines_append_last(const line_splitter *lines, part_error *error) {
    char quote[QUOTE_BYTES];
    lines_quote(lines->last, strlen(lines->last), quote);
    if (quote[0])
        error_append(error, "; the program's last line was '%s'", quote);
    else
        error_append(error, "; the program printed nothing, or is holding its output back");
}
