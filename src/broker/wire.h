/* The parts of partd's messages that both sides write or read. */
#ifndef PART_BROKER_WIRE_H
#define PART_BROKER_WIRE_H

#include "base/gpu_limits.h"
#include "formats/json.h"

enum { WIRE_VERSION = 1, WIRE_REQUEST_BYTES = 8192, WIRE_PROGRAM_BYTES = 128 };

/* In the order of how much they ask of partd. */
typedef enum { CLAIM_LOOK, CLAIM_WATCH, CLAIM_GOVERN, CLAIM_TUNE, CLAIM_PURPOSES } claim_purpose;
extern const char *const CLAIM_PURPOSE_NAMES[CLAIM_PURPOSES];

/* One line, which the caller frees. Releases the message, which may be NULL. */
char *wire_line(json_t *message, size_t *size);
/* Likewise, for the reply to a request. */
char *wire_reply_line(const char *request, json_t *keys, size_t *size);

/* The keys of a reply that refuses. */
json_t *wire_from_error(const part_error *error);
/* The last line to a client that is refused or dropped; as wire_line. */
char *wire_parting_line(const part_error *cause, size_t *size);
/* Passes the reply on, or releases one that refuses and fills in the error. */
json_t *wire_accept_reply(json_t *reply, part_error *error);

const char *wire_limit_key(limit_kind kind);
json_t *wire_from_limits(gpu_limits limits);
/* False unless it is an object whose limits are each null, absent or a positive number. */
bool wire_to_limits(const json_t *object, gpu_limits *limits);

#endif
