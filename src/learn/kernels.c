#include "learn/kernels.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64 };

static const kernel_set *_Atomic chosen;

const kernel_set *kernels_in_use(void) {
    const kernel_set *set = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (!set) set = kernels_vectorised();
    return set ? set : kernels_plain();
}

void kernels_choose(const kernel_set *set) { atomic_store_explicit(&chosen, set, memory_order_relaxed); }

#ifdef __x86_64__
#include <pmmintrin.h>

unsigned denormals_suspend(void) {
    unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return saved;
}

void denormals_resume(unsigned saved) { _mm_setcsr(saved); }
#else
unsigned denormals_suspend(void) { return 0; }
void denormals_resume(unsigned saved) { (void)saved; }
#endif

float *floats_create(size_t count) {
    if (count > SIZE_MAX / 2 / sizeof(float)) return NULL;
    size_t bytes = (count * sizeof(float) / CACHE_LINE_BYTES + 1) * CACHE_LINE_BYTES;
    float *values = aligned_alloc(CACHE_LINE_BYTES, bytes);
    if (values) memset(values, 0, bytes);
    return values;
}
