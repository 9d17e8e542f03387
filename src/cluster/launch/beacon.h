/* How ranks and their launcher talk. MPI's exit status cannot be trusted after a fault, so a rank says how
 * things stand in marked lines on its standard error, which mpirun passes on. The launcher answers in single
 * bytes on the coordinator's standard input. */
#ifndef PART_CLUSTER_LAUNCH_BEACON_H
#define PART_CLUSTER_LAUNCH_BEACON_H

#include <stdbool.h>

/* What the launcher puts into each rank's environment. */
#define JOB_TOKEN_VARIABLE "PART_JOB_TOKEN"
#define JOB_FOLDER_VARIABLE "PART_JOB_FOLDER"
#define JOB_HOSTS_VARIABLE "PART_JOB_HOSTS"
#define JOB_RESTARTS_VARIABLE "PART_JOB_RESTARTS"
#define JOB_LOSSES_VARIABLE "PART_JOB_LOSSES" /* ranks lost before the last restart */

/* In the job's folder on the launcher's own machine, which the launcher removes. */
#define JOB_FOLDER_MARK "launcher"

typedef enum {
    BEACON_HERE = 'h', /* the rank, and its process id */
    BEACON_BEAT = 'b', /* the coordinator lives: frames done, and how far it is with the next */
    BEACON_SAY = 's',  /* a line for the user */
    BEACON_LOST = 'l', /* a rank */
    BEACON_END = 'e',  /* the job's exit status; its results are written */
} beacon_kind;

typedef struct {
    beacon_kind kind;
    int number;
    double value;
    const char *text;
} beacon;

void beacon_send(const char *token, beacon signal);
/* False if the line is no beacon of this job. The text points into the line. */
bool beacon_parse(const char *token, const char *line, beacon *signal);

typedef enum { WORD_NONE, WORD_ALIVE = '.', WORD_STOP = 's' } launcher_word;

/* Neither waits. The coordinator hears the weightiest word since it last listened. */
bool beacon_tell(int input, launcher_word word);
launcher_word beacon_listen(void);

#endif
