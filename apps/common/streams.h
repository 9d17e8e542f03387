/* The standard streams of a program that holds cards. */
#ifndef PART_APPS_STREAMS_H
#define PART_APPS_STREAMS_H

/* If a standard stream is closed, the journal or a sysfs file could get its number, and PART's messages. */
void streams_fill_closed(void);

/* Each is a notifier's `say`: one printable line on standard error, after the program's name. The last two
 * drop a line for which a pipe has no room, after a moment or at once. */
void streams_say(void *program, const char *line);
void streams_say_if_room_soon(void *program, const char *line);
void streams_say_if_room_now(void *program, const char *line);

#endif
