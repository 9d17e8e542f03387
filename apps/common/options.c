#include "common/options.h"

#include "base/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, FIRST_CODE = 256 };

static void print_help(const command_spec *spec) {
    printf("Usage: %s %s\n\n%s\n\nOptions:\n", spec->command, spec->usage, spec->description);
    for (int i = 0; i < spec->option_count; i++) {
        const option_spec *option = &spec->options[i];
        char left[64];
        TEXT_FORMAT(left, "--%s %s", option->name, option->value_name ? option->value_name : "");
        printf("  %-21s %s\n", left, option->help);
    }
    printf("  %-21s %s\n", "--help", "show this help");
}

static bool store_list(const option_spec *option, char *value, part_error *error) {
    for (char *item; (item = strsep(&value, ","));) {
        item = text_trim(item);
        if (!*item) return FAIL(error, ERROR_INVALID, "--%s has an empty entry", option->name);
        if (option->list->count == OPTION_LIST_MAX)
            return FAIL(error, ERROR_INVALID, "--%s takes at most %d entries", option->name, OPTION_LIST_MAX);
        option->list->items[option->list->count++] = item;
    }
    return true;
}

static bool store(const option_spec *option, char *value, part_error *error) {
    if (option->flag) return *option->flag = true;
    if (!value || (option->text && !*value))
        return FAIL(error, ERROR_INVALID, "--%s needs a value", option->name);
    if (option->list) return store_list(option, value, error);
    if (option->text) {
        *option->text = value;
        return true;
    }
    double number;
    if (!text_to_number(value, &number) || number < option->low || number > option->high ||
        (option->integer && number != (int)number))
        return FAIL(error, ERROR_INVALID, "--%s takes a %s from %.10g to %.10g, not '%s'", option->name,
                    option->integer ? "whole number" : "number", option->low, option->high, value);
    if (option->integer) *option->integer = (int)number;
    if (option->number) *option->number = number;
    return true;
}

/* getopt accepts abbreviations, which a later option could make ambiguous; scripts must not rely on them. */
static bool is_spelled_out(const char *word, const char *name) {
    return name && strcspn(word + 2, "=") == strlen(name);
}

/* A command that has --out or --output takes the other too. */
static void add_other_spelling(struct option *table) {
    struct option other = {0};
    for (; table->name; table++) {
        if (strcmp(table->name, "out") != 0 && strcmp(table->name, "output") != 0) continue;
        other = *table;
        other.name = strcmp(table->name, "out") == 0 ? "output" : "out";
    }
    *table = other;
}

static bool parse(const command_spec *spec, int argc, char **argv, part_error *error) {
    struct option table[MAX_OPTIONS + 3] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < spec->option_count && i < MAX_OPTIONS; i++)
        table[i + 1] =
            (struct option){spec->options[i].name, spec->options[i].flag ? no_argument : required_argument,
                            NULL, FIRST_CODE + i};
    add_other_spelling(table);
    optind = 0;
    opterr = 0;
    for (int code, found = 0;
         (code = getopt_long(argc, argv, spec->operands_end_options ? "+:h" : ":h", table, &found)) != -1;) {
        if (code == 'h') {
            print_help(spec);
            exit(EXIT_SUCCESS);
        }
        const char *word = argv[optarg && optarg == argv[optind - 1] ? optind - 2 : optind - 1];
        if (code == ':') return FAIL(error, ERROR_INVALID, "%s needs a value", word);
        if (code == '?' && optopt >= FIRST_CODE)
            return FAIL(error, ERROR_INVALID, "%s: this option takes no value", word);
        if (code == '?' && optopt) return FAIL(error, ERROR_INVALID, "unknown option '-%c'", optopt);
        if (code == '?' || !is_spelled_out(word, table[found].name))
            return FAIL(error, ERROR_INVALID, "unknown option '%s'", word);
        if (!store(&spec->options[code - FIRST_CODE], optarg, error)) return false;
    }
    return argc - optind <= spec->max_operands ||
           FAIL(error, ERROR_INVALID, "unexpected argument '%s'", argv[optind + spec->max_operands]);
}

int options_parse(const command_spec *spec, int argc, char **argv, part_error *error) {
    if (parse(spec, argc, argv, error)) return optind;
    error_append(error, "; see `%s --help`", spec->command);
    return -1;
}
