/* assimp passes over broken lines, bad indices and missing libraries in silence, so they are caught here. */
#include "base/number.h"
#include "base/text.h"
#include "render/load/obj/obj.h"
#include "render/load/scalar.h"

#include <stdio.h>
#include <stdlib.h>

enum { OBJ_MAX_CORNERS = 1024 };
enum { POSITIONS, UVS, NORMALS, VERTEX_PARTS };
static const char BLANKS[] = " \t\v\f";

typedef struct {
    load_job *job;
    FILE *out;
    json_t *library, *material_names, *read_libraries;
    long long counts[VERTEX_PARTS], face_count;
    bool has_colours;
    float largest_colour;
    int line;
} obj_checker;

#define LINE_FAIL(obj, format, ...)                                                                          \
    LOAD_FAIL((obj)->job, (obj)->job->path, "line %d: " format, (obj)->line, __VA_ARGS__)

char *obj_next_line(char **rest, int *line_number) {
    char *line = *rest, *end = strchr(line, '\n');
    for (++*line_number; end && end > line && end[-1] == '\\' && line[0] != '#'; end = strchr(end, '\n')) {
        end[-1] = end[0] = ' ';
        ++*line_number;
    }
    *rest = end ? end + 1 : NULL;
    if (end) *end = '\0';
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#'))
        if (mark == line ||
            (strchr(BLANKS, mark[-1]) && (line[0] == 'v' || line[0] == 'f' || strchr(BLANKS, mark[1])))) {
            *mark = '\0';
            break;
        }
    return text_trim(line);
}

char *obj_next_word(char **rest) {
    char *word = *rest, *end = word + strcspn(word, BLANKS);
    *rest = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

int obj_next_numbers(char **rest, float *out, int limit) {
    for (int count = 0;; count++) {
        char *end;
        float value = strtof(*rest, &end);
        if (count == limit || end == *rest || !strchr(BLANKS, *end)) return count;
        out[count] = value;
        *rest = end + strspn(end, BLANKS);
    }
}

static bool check_vertex(obj_checker *obj, int part, char *rest) {
    float values[7] = {0};
    int count = obj_next_numbers(&rest, values, 7);
    if (*rest) return LINE_FAIL(obj, "'%.40s' is not a number", rest);
    if (count < (part == UVS ? 1 : 3)) return LINE_FAIL(obj, "a vertex with %d numbers is truncated", count);
    for (int i = 0; i < count; i++) {
        if (part == POSITIONS && !isfinite(values[i]))
            return LINE_FAIL(obj, "a vertex holds %g, which is not finite", values[i]);
        if (!isfinite(values[i])) values[i] = 0;
    }
    if (part == POSITIONS && obj->counts[POSITIONS] == 0) obj->has_colours = count >= 6;
    obj->counts[part]++;
    if (part == UVS)
        fprintf(obj->out, "vt %.9g %.9g", values[0], values[1]);
    else
        fprintf(obj->out, "%s %.9g %.9g %.9g", part == NORMALS ? "vn" : "v", values[0], values[1], values[2]);
    for (int i = 3; i < 6 && part == POSITIONS && obj->has_colours; i++) {
        fprintf(obj->out, " %g", count >= 6 ? values[i] : UINT8_MAX); /* white in either unit */
        if (count >= 6) obj->largest_colour = larger(obj->largest_colour, values[i]);
    }
    fputc('\n', obj->out);
    return true;
}

/* Returns a bit for each part that the corner has, or 0 after a failure. */
static unsigned check_corner(obj_checker *obj, char *corner) {
    static const char *const NAMES[VERTEX_PARTS] = {"vertex", "texture", "normal"};
    unsigned parts = 0;
    for (int part = 0; part < VERTEX_PARTS && corner; part++) {
        const char *text = strsep(&corner, "/");
        long long index, count = obj->counts[part];
        if (!*text && part != POSITIONS) continue;
        if (!text_to_integer(text, &index))
            return LINE_FAIL(obj, "'%.40s' is not a %s index", text, NAMES[part]);
        if (index == 0 || index > count || index < -count)
            return LINE_FAIL(obj, "the %s index %lld is out of range: there are %lld so far", NAMES[part],
                             index, count);
        fprintf(obj->out, "%s%lld",
                part == POSITIONS               ? " "
                : part == NORMALS && parts == 1 ? "//"
                                                : "/",
                index < 0 ? count + 1 + index : index);
        parts |= 1U << part;
    }
    return parts;
}

static bool check_face(obj_checker *obj, char *rest) {
    unsigned first_parts = 0;
    int count = 0;
    fputc('f', obj->out);
    for (; *rest; count++) {
        unsigned parts = check_corner(obj, obj_next_word(&rest));
        if (count == 0) first_parts = parts;
        if (parts == 0 || parts != first_parts)
            return LINE_FAIL(obj, "corner %d is truncated, or of another form than the first", count + 1);
        if (count == OBJ_MAX_CORNERS) return LINE_FAIL(obj, "a face has over %d corners", OBJ_MAX_CORNERS);
    }
    fputc('\n', obj->out);
    obj->face_count++;
    return count >= 3 || LINE_FAIL(obj, "a face with %d corners is truncated", count);
}

/* The rest of the line is one name with spaces in it, or else several names. */
static bool read_libraries(obj_checker *obj, char *names) {
    char path[PATH_MAX];
    bool is_one = find_beside(obj->job->path, names, path), is_first = true;
    for (; *names; is_first = false) {
        char whole[PATH_MAX];
        TEXT_COPY(whole, names);
        const char *name = is_one ? whole : obj_next_word(&names);
        if (!find_beside(obj->job->path, name, path))
            return LINE_FAIL(obj, "it names the file %s, which cannot be found", is_first ? whole : name);
        if (index_of(obj->read_libraries, path) == NO_INDEX) mtl_read(obj->job, path, obj->library);
        index_set(obj->job, obj->read_libraries, path, 0);
        if (is_one) break;
    }
    return true;
}

static void use_material(obj_checker *obj, const char *name) {
    if (index_of(obj->material_names, name) == NO_INDEX)
        index_set(obj->job, obj->material_names, name, json_object_size(obj->material_names));
    fprintf(obj->out, "usemtl %u\n", index_of(obj->material_names, name));
}

static void check_line(obj_checker *obj, char *line) {
    static const char *const PARTS[VERTEX_PARTS] = {"v", "vt", "vn"}, *const WITHOUT_SURFACE[] = {
                                                                          "p", "l", "curv", "surf"};
    const char *keyword = obj_next_word(&line);
    int part = text_find(keyword, PARTS, VERTEX_PARTS);
    if (part >= 0)
        check_vertex(obj, part, line);
    else if (strcmp(keyword, "f") == 0)
        check_face(obj, line);
    else if (strcmp(keyword, "mtllib") == 0)
        read_libraries(obj, line);
    else if (strcmp(keyword, "usemtl") == 0)
        use_material(obj, line);
    else if (text_find(keyword, WITHOUT_SURFACE, COUNT_OF(WITHOUT_SURFACE)) >= 0)
        load_warn(obj->job, "points, lines and curved patches are left out");
}

char *obj_checked_text(load_job *job, json_t *library, json_t *material_names, size_t *size,
                       float *colour_unit) {
    char *text = load_text(job, job->path), *rest = text, *checked = NULL;
    obj_checker obj = {job, open_memstream(&checked, size), library, material_names,
                       .read_libraries = json_object()};
    if (load_has_memory(job, obj.out)) {
        use_material(&obj, "");
        while (rest && load_ok(job)) check_line(&obj, obj_next_line(&rest, &obj.line));
        bool is_whole = !ferror(obj.out);
        load_has_memory(job, fclose(obj.out) == 0 && is_whole && *size <= UINT_MAX);
    }
    if (obj.face_count == 0) load_fail(job, job->path, "there is nothing to render: it has no faces");
    *colour_unit = colour_unit_for(obj.largest_colour);
    json_decref(obj.read_libraries);
    free(text);
    return checked;
}
