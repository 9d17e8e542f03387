#include <stdlib.h>
#define TUNE(n, d) ({ static double v_; static int s_; if (!s_) { const char *e_ = getenv(#n); v_ = e_ ? atof(e_) : (d); s_ = 1; } v_; })
