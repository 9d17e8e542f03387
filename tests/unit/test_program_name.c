#include "check.h"

#include "govern/program_name.h"

#define assert_named(name, ...) assert_string_equal(program_name((char *const[]){__VA_ARGS__, NULL}), name)

TEST(a_plain_program_is_named_by_its_file_whatever_its_arguments) {
    assert_named("game", "/opt/x/game", "--", "other.exe");
    assert_named("python3", "python3", "train.py");
    assert_named("run", "./run", "--", "x");
}

TEST(steam_s_command_is_named_by_its_game) {
    assert_named("Hidden Folks.exe", "gamemoderun", "/s/ubuntu12_32/steam-launch-wrapper", "--",
                 "/s/ubuntu12_32/reaper", "SteamLaunch", "AppId=435400", "--",
                 "/s/common/SteamLinuxRuntime_sniper/_v2-entry-point", "--verb=waitforexitandrun", "--",
                 "/s/common/Proton 9.0/proton", "waitforexitandrun", "/s/common/H/Hidden Folks.exe", "--",
                 "-tool", "other.exe");
    assert_named("native.x86_64", "/s/reaper", "SteamLaunch", "AppId=1", "--",
                 "/s/common/SteamLinuxRuntime_soldier/run", "--", "/s/common/N/native.x86_64", "-windowed");
}

TEST(launchers_stack_and_their_own_words_are_passed_over) {
    assert_named("game", "/usr/bin/env", "-u", "DISPLAY", "A=/b/c", "mangohud", "--dlsym", "nice", "-n", "5",
                 "taskset", "-c", "0-3", "timeout", "-k", "5", "60", "./a=b/game", "level");
    assert_named("game", "gamescope", "-W", "1920", "-f", "--", "prime-run", "game");
    assert_named("GAME.EXE", "wine", "start", "/wait", "C:\\Games\\GAME.EXE");
    assert_named("org.blender.Blender", "flatpak", "run", "--branch=stable", "org.blender.Blender", "-b");
}

TEST(a_launcher_that_starts_nothing_is_the_program) {
    assert_named("env", "env", "-u");
    assert_named("reaper", "reaper", "--");
    assert_named("", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_program_is_named_by_its_file_whatever_its_arguments),
        cmocka_unit_test(steam_s_command_is_named_by_its_game),
        cmocka_unit_test(launchers_stack_and_their_own_words_are_passed_over),
        cmocka_unit_test(a_launcher_that_starts_nothing_is_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
