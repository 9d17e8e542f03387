/* Puts the Vulkan layer and the OpenGL hook into a program, through its environment. */
#ifndef PART_GOVERN_HOOKS_H
#define PART_GOVERN_HOOKS_H

#include "base/error.h"
#include "base/privilege.h"

#include <limits.h>

typedef struct {
    char folder[PATH_MAX];
    bool vulkan, opengl;
} hook_set;

/* Looks beside the executable, for the hooks that `user` can read. */
void hooks_find(hook_set *hooks, const invoking_user *user);
/* For a program that showed no frames: notes each hook that it had to do without. */
void hooks_explain_absence(const hook_set *hooks, const notifier *notes);
/* Changes this process's environment, so it is for the child. False, with errno, if memory runs out. */
bool hooks_enable(const hook_set *hooks);

#endif
