#include "govern/program_name.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/ini.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    const char *names;   /* globs */
    const char *valued;  /* its options whose value is the next word */
    int operands;        /* of its own, before the program */
    bool ends_at_dashes; /* if there is a --, all before it is the launcher's */
} launcher;

static const launcher LAUNCHERS[] = {
    {"mangohud, gamemoderun, game-performance, prime-run, primusrun, pvkrun, obs-gamecapture, obs-vkcapture, "
     "obs-glcapture, nohup, setsid, firejail, steam-run, umu-run",
     "", 0, false},
    {"reaper, steam-launch-wrapper, _v2-entry-point, *-entry-point-v2, pressure-vessel-*, gamescope, "
     "systemd-run, optirun",
     "", 0, true},
    {"env", "-u, --unset, -C, --chdir", 0, false},
    {"nice, ionice", "-n, --adjustment, -c, --class, --classdata", 0, false},
    {"stdbuf", "-i, -o, -e", 0, false},
    {"time", "-f, --format, -o, --output", 0, false},
    {"numactl", "-N, -m, -C, -i, -p", 0, false},
    {"xvfb-run", "-s, -n, -e, -f, -p, -w", 0, false},
    {"vglrun", "-d, -c", 0, false},
    {"systemd-inhibit", "--what, --who, --why, --mode", 0, false},
    {"timeout", "-k, --kill-after, -s, --signal", 1, false},
    {"taskset, chrt, flatpak, proton", "", 1, false},
    {"wine, wine64, wine-stable", "", 0, false},
};
static const launcher STEAM_RUNTIME = {"", "", 0, true};

static bool list_matches(const char *globs, const char *word) {
    for (char glob[INI_TEXT_BYTES]; ini_next_item(&globs, glob);)
        if (*glob && fnmatch(glob, word, 0) == 0) return true;
    return false;
}

static bool is_windows_program(const char *word) { return fnmatch("*.exe", word, FNM_CASEFOLD) == 0; }

static const char *without_folder(const char *word) {
    const char *name = word, *separators = is_windows_program(word) ? "/\\" : "/";
    for (; *word; word++)
        if (strchr(separators, *word) && word[1]) name = word + 1;
    return name;
}

static const launcher *find_launcher(const char *word) {
    for (int i = 0; i < COUNT_OF(LAUNCHERS); i++)
        if (list_matches(LAUNCHERS[i].names, without_folder(word))) return &LAUNCHERS[i];
    /* Their scripts have names such as "run". */
    return list_matches("*/SteamLinuxRuntime*/*, */steam-runtime/*", word) ? &STEAM_RUNTIME : NULL;
}

static bool is_assignment(const char *word) { return word[strcspn(word, "=/")] == '='; }

/* The command line that the launcher at `words` starts. It is empty if there is none. */
static char *const *launched_by(const launcher *known, char *const *words) {
    bool is_wine = text_starts_with(known->names, "wine"); /* which has `start /unix`, `explorer /desktop` */
    for (char *const *word = words + 1; *word; word++) {
        if (known->ends_at_dashes && strcmp(*word, "--") == 0) return word + 1;
        if (is_wine && is_windows_program(*word)) return word;
    }
    int operands = known->operands;
    for (words++; *words; words++) {
        if (words[1] && list_matches(known->valued, *words))
            words++;
        else if (**words != '-' && !is_assignment(*words) && operands-- == 0)
            break;
    }
    return words;
}

const char *program_name(char *const *words) {
    for (const launcher *known; (known = find_launcher(*words));) {
        char *const *inner = launched_by(known, words);
        if (!*inner) break;
        words = inner;
    }
    return without_folder(*words);
}
