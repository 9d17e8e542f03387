#include "daemon/rationing.h"

void rationing_hear(card_post *post, double now_s) { (void)post, (void)now_s; }
void rationing_tick(daemon_hall *hall, double now_s) { (void)hall, (void)now_s; }
