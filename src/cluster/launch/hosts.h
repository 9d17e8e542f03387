/* The machines of a job: [[SITE/]RACK/]HOST[:RANKS], between commas. */
#ifndef PART_CLUSTER_LAUNCH_HOSTS_H
#define PART_CLUSTER_LAUNCH_HOSTS_H

#include "base/array.h"
#include "base/error.h"

enum { PLACE_BYTES = 256 };

typedef struct {
    char place[PLACE_BYTES]; /* the entry without its count */
    int rank_count;
} job_host;

typedef ARRAY(job_host) host_list;

/* Hosts without a count share what is left of `rank_count`, or get one each if that is 0. The list starts as
 * all zeros, and is freed even after a failure. */
bool hosts_parse(const char *text, int rank_count, host_list *hosts, part_error *error);
/* As hosts_parse reads it. NULL without memory; the caller frees it. */
char *hosts_format(const host_list *hosts);

const char *host_name(const job_host *host);
int hosts_rank_count(const host_list *hosts);
/* Ranks fill the hosts in order. */
size_t hosts_index_of_rank(const host_list *hosts, int rank);

#endif
