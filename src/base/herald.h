/* A call by which one thread tells another that there is news. It must not block. */
#ifndef PART_BASE_HERALD_H
#define PART_BASE_HERALD_H

typedef struct {
    void (*call)(void *context); /* may be NULL */
    void *context;
} herald;

static inline void herald_call(herald to) {
    if (to.call) to.call(to.context);
}

#endif
