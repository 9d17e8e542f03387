/* The commands of `part`. Each gets its own name as argv[0], and returns the exit status. */
#ifndef PART_APPS_COMMANDS_H
#define PART_APPS_COMMANDS_H

int command_devices(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_top(int argc, char **argv);
int command_run(int argc, char **argv);
int command_record(int argc, char **argv);
int command_inspect(int argc, char **argv);
int command_report(int argc, char **argv);
int command_tune(int argc, char **argv);
int command_analyze(int argc, char **argv);
int command_restore(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_demo(int argc, char **argv);
int command_forecast(int argc, char **argv);
int command_train(int argc, char **argv);
int command_experiment(int argc, char **argv);

#endif
