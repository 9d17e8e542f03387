/* A client's connection to partd: lines of JSON on a Unix socket. docs/protocol.md has the messages. */
#ifndef PART_BROKER_CONNECTION_H
#define PART_BROKER_CONNECTION_H

#include "base/array.h"
#include "formats/json.h"

#define PARTD_DEFAULT_SOCKET "/run/part/socket"

typedef struct {
    int socket; /* -1 when closed */
    ARRAY(char) unread;
} partd_connection;

/* PART_SOCKET, else the default. NULL if that is empty, or if drivers are replaced and no socket is named:
 * the machine's own partd would act on real cards. */
const char *partd_socket_path(void);

/* Connects and says hello. ERROR_MISSING if there is no socket, ERROR_LOST if nothing listens at it, and
 * ERROR_DENIED if this user is not admitted. On failure it is closed. */
bool partd_connect(partd_connection *connection, part_error *error);
void partd_disconnect(partd_connection *connection);

/* Never waits. Releases `arguments`, an object or NULL. After a failure the connection is of no more use. */
bool partd_send(const partd_connection *connection, const char *request, json_t *arguments,
                part_error *error);
/* The next reply or event. ERROR_TIMED_OUT at the deadline, and ERROR_LOST if partd has gone. */
json_t *partd_receive(partd_connection *connection, double deadline_s, part_error *error);
/* Sends, and waits for the reply, passing over events. A refusal becomes the error. */
json_t *partd_ask(partd_connection *connection, const char *request, json_t *arguments, part_error *error);

/* Opening a card can take some seconds. */
static const double PARTD_REPLY_WAIT_S = 8;

#endif
