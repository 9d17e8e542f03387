/* watts SECONDS ID...: runs part-render's wattmeter with nothing to render, and prints what it read. */
#include "../../apps/part-render/wattmeter.h"
#include "base/clock.h"
#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    wattmeter *meter = wattmeter_start((const char *const *)argv + 2, argc - 2);
    double before_j = wattmeter_energy_j(meter), start_s = clock_now_s();
    clock_sleep(strtod(argv[1], NULL));
    double energy_j = wattmeter_energy_j(meter) - known_or(before_j, 0), seconds = clock_now_s() - start_s;
    printf("%g %g\n", wattmeter_power_w(meter), energy_j / seconds);
    wattmeter_stop(meter);
    return 0;
}
