#include "cluster/launch/hosts.h"

#include "base/text.h"
#include "cluster/post/transport.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

const char *host_name(const job_host *host) {
    const char *slash = strrchr(host->place, '/');
    return slash ? slash + 1 : host->place;
}

/* The names go to ssh, so none may look like an option. */
static bool is_place(const char *text) {
    int slashes = 0;
    for (const char *at = text; *at; at++) {
        bool begins_name = at == text || at[-1] == '/';
        if (!isalnum((unsigned char)*at) && (begins_name || !strchr("./-_@", *at))) return false;
        slashes += *at == '/';
    }
    return *text && slashes <= 2 && text[strlen(text) - 1] != '/';
}

static bool add_host(char *entry, host_list *hosts, part_error *error) {
    job_host host = {0};
    long long count = 0;
    char *count_text = entry;
    strsep(&count_text, ":");
    if (!is_place(entry) || !TEXT_COPY(host.place, entry))
        return FAIL(error, ERROR_INVALID,
                    "--hosts takes [[SITE/]RACK/]HOST[:RANKS] between commas, not '%.200s'", entry);
    if (count_text && !(text_to_integer(count_text, &count) && count >= 1 && count <= MAX_RANKS))
        return FAIL(error, ERROR_INVALID, "--hosts: %s can take 1 to %d ranks, not '%.200s'", entry,
                    MAX_RANKS, count_text);
    for (size_t i = 0; i < hosts->count; i++)
        if (strcmp(host_name(&hosts->items[i]), host_name(&host)) == 0)
            return FAIL(error, ERROR_INVALID, "--hosts names %s twice; for two ranks there, write %s:2",
                        host_name(&host), host_name(&host));
    host.rank_count = (int)count;
    if (hosts->count == MAX_RANKS)
        return FAIL(error, ERROR_INVALID, "--hosts is over the limit of %d ranks", MAX_RANKS);
    return ARRAY_PUSH(*hosts, host) || FAIL_MEMORY(error);
}

static bool share_ranks(host_list *hosts, int rank_count, part_error *error) {
    int open = 0, given = hosts_rank_count(hosts);
    for (size_t i = 0; i < hosts->count; i++) open += hosts->items[i].rank_count == 0;
    int left = rank_count > 0 ? rank_count - given : open;
    if (left < open || (open == 0 && left > 0))
        return FAIL(error, ERROR_INVALID, "--hosts asks for %s%d ranks, and --ranks for %d",
                    open ? "at least " : "", given + open, rank_count);
    if (given + left > MAX_RANKS)
        return FAIL(error, ERROR_INVALID, "--hosts is over the limit of %d ranks", MAX_RANKS);
    for (job_host *host = hosts->items; open > 0; host++) {
        if (host->rank_count > 0) continue;
        left -= host->rank_count = left / open;
        open--;
    }
    return true;
}

bool hosts_parse(const char *text, int rank_count, host_list *hosts, part_error *error) {
    char *copy = strdup(text), *rest = copy;
    bool parsed = copy || FAIL_MEMORY(error);
    while (parsed && rest) parsed = add_host(text_trim(strsep(&rest, ",")), hosts, error);
    free(copy);
    return parsed && share_ranks(hosts, rank_count, error);
}

char *hosts_format(const host_list *hosts) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return NULL;
    for (const job_host *host = hosts->items; host < hosts->items + hosts->count; host++)
        fprintf(stream, "%s%s:%d", host > hosts->items ? "," : "", host->place, host->rank_count);
    fclose(stream);
    return text;
}

int hosts_rank_count(const host_list *hosts) {
    int count = 0;
    for (size_t i = 0; i < hosts->count; i++) count += hosts->items[i].rank_count;
    return count;
}

size_t hosts_index_of_rank(const host_list *hosts, int rank) {
    size_t index = 0;
    while (index + 1 < hosts->count && (rank -= hosts->items[index].rank_count) >= 0) index++;
    return index;
}
