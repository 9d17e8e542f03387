/* INI files through inih, with the line of every section and key. */
#ifndef PART_FORMATS_INI_H
#define PART_FORMATS_INI_H

#include "base/array.h"
#include "base/error.h"

enum { INI_TEXT_BYTES = 200 }; /* inih's own limit on a line */

typedef struct {
    char key[INI_TEXT_BYTES], value[INI_TEXT_BYTES]; /* neither is empty */
    int line;
} ini_entry;

/* [kind name], or [kind] with an empty name. */
typedef struct {
    char kind[INI_TEXT_BYTES], name[INI_TEXT_BYTES];
    int line;
    const char *path;
    ARRAY(ini_entry) entries;
} ini_section;

typedef ARRAY(ini_section) ini_document;

/* Refuses a repeated section or key. `path` must outlive the document. A failure leaves nothing to free. */
bool ini_document_read(const char *path, ini_document *document, part_error *error);
void ini_document_free(ini_document *document);

/* Puts the file and the line before the message that is there. Always false. */
bool ini_blame(const ini_section *section, int line, part_error *error);
#define INI_FAIL(section, line, error, ...)                                                                  \
    (error_set(error, ERROR_INVALID, __VA_ARGS__), ini_blame(section, line, error), false)

/* Refuses any key but those of `keys`, a list such as "port, address". */
bool ini_check_keys(const ini_section *section, const char *keys, part_error *error);
/* NULL if the section has no such key. */
const ini_entry *ini_find(const ini_section *section, const char *key);
/* Each leaves `value` alone if the section has no such key. */
bool ini_number(const ini_section *section, const char *key, double low, double high, double *value,
                part_error *error);
bool ini_integer(const ini_section *section, const char *key, int low, int high, int *value,
                 part_error *error);

/* Takes the next item of a comma-separated list, trimmed and perhaps empty. False after the last. */
bool ini_next_item(const char **list, char item[INI_TEXT_BYTES]);

#endif
