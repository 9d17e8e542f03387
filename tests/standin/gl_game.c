/* A program for the stand-in libGL. It logs when each frame ends to the file "frames".
 *
 *   gl-game FRAMES STEP...
 *
 * The steps of a frame are gpu:MS, cpu:MS, flush, finish, release, replace, bind, swap, and swap2 for a
 * second window. `look-up` swaps through glXGetProcAddressARB. `cancel` has a thread cancelled in the first
 * swap of all. `fork` makes children that destroy a context, while a thread does the same. */
#include "base/clock.h"
#include "gl.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int context, other_context;
static atomic_bool is_forking;

static void *swap_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    glXSwapBuffers(NULL, 1);
    return unused;
}

static void cancel_a_thread(void) {
    static pthread_t thread;
    if (!thread && (pthread_create(&thread, NULL, swap_cancelled, NULL) || pthread_join(thread, NULL)))
        abort();
}

static void *keep_destroying(void *unused) {
    while (is_forking) glXDestroyContext(NULL, &other_context);
    return unused;
}

static void fork_beside_a_thread(void) {
    pthread_t thread;
    is_forking = true;
    if (pthread_create(&thread, NULL, keep_destroying, NULL)) abort();
    for (int i = 0, status; i < 5; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            glXDestroyContext(NULL, &context);
            _exit(0);
        }
        if (waitpid(child, &status, 0) != child || status != 0) abort();
    }
    is_forking = false;
    pthread_join(thread, NULL);
}

static void take_step(const char *step) {
    if (strncmp(step, "gpu:", 4) == 0) glDrawArrays(0, 0, (int)(1e3 * strtod(step + 4, NULL)));
    if (strncmp(step, "cpu:", 4) == 0) clock_sleep(1e-3 * strtod(step + 4, NULL));
    if (strcmp(step, "flush") == 0) glFlush();
    if (strcmp(step, "finish") == 0) glFinish();
    if (strcmp(step, "release") == 0) glXMakeCurrent(NULL, 0, NULL);
    if (strcmp(step, "bind") == 0) glXMakeCurrent(NULL, 1, &context);
    if (strcmp(step, "replace") == 0) standin_replace_context();
    if (strcmp(step, "cancel") == 0) cancel_a_thread();
    if (strcmp(step, "fork") == 0) fork_beside_a_thread();
    if (strcmp(step, "swap") == 0) glXSwapBuffers(NULL, 1);
    if (strcmp(step, "swap2") == 0) glXSwapBuffers(NULL, 2);
    if (strcmp(step, "look-up") == 0)
        ((void (*)(void *, uintptr_t))glXGetProcAddressARB("glXSwapBuffers"))(NULL, 1);
}

int main(int argc, char **argv) {
    if (argc < 2 || !standin_lookups_are_right()) return 2;
    FILE *log = fopen("frames", "a");
    if (!log) return 3;
    take_step("bind");
    for (long frames = strtol(argv[1], NULL, 10); frames > 0; frames--) {
        for (int at = 2; at < argc; at++) take_step(argv[at]);
        fprintf(log, "%.6f\n", clock_now_s());
        fflush(log);
    }
    return fclose(log) != 0;
}
