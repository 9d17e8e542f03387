/* JSON that is mostly long lists of numbers. jansson makes a node of each number, at a tenth of the speed
 * that a capture needs, so it gets the document with those lists left in the text until they are asked for.
 */
#ifndef PART_CAPTURE_JSON_LISTS_H
#define PART_CAPTURE_JSON_LISTS_H

#include "base/array.h"
#include "formats/json.h"

typedef struct {
    const char *text; /* followed by a NUL */
    size_t size;
} json_source;

typedef ARRAY(double) number_list;

/* Each list of plain values becomes a list of one integer. An error begins with its line. */
json_t *json_lists_parse(json_source source, part_error *error);
/* Replaces `numbers` with the list's, of which null and "NaN" are UNKNOWN. It is empty if `list` is NULL or
 * null. */
bool json_lists_read(json_source source, const json_t *list, number_list *numbers, part_error *error);

#endif
