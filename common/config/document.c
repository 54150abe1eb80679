#include "common/config/document.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"

#define NO_BREAK_SPACE "\u00a0"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)

static void start_parser(yaml_parser_t *parser, const char *text, size_t size)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text, size);
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

/* Text pasted from a web page has these where it seems to have spaces. */
static bool refuse_no_break_space(const char *source, size_t line, GError **error)
{
    return FAIL(error, "%s:%zu: a no-break space; type an ordinary one, or quote the value", source, line);
}

static bool refuse_syntax(const yaml_parser_t *parser, const char *text, size_t size, const char *source,
                          GError **error)
{
    if (parser->error == YAML_READER_ERROR)
        return FAIL(error, "%s:%zu: %s; save the file as UTF-8 text", source,
                    line_at(text, parser->problem_offset), parser->problem);
    const size_t line = parser->problem_mark.line + 1;
    const char *space = memmem(text, size, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE));
    const size_t space_line = space == NULL ? 0 : line_at(text, space - text);
    if (space != NULL && (space_line == line || space_line + 1 == line))
        return refuse_no_break_space(source, space_line, error);
    const int next = parser->buffer.pointer == NULL ? '\0' : *parser->buffer.pointer;
    const char *problem = next == '\t'  ? "indent with spaces, not tabs"
                          : next == '`' ? "remove the backticks, or quote the value"
                                        : parser->problem;
    return FAIL(error, "%s:%zu: not valid YAML: %s", source, line, problem);
}

/* libyaml sets no limit on depth, and its time grows with the square of it. */
static bool check_shape(const char *text, size_t size, const char *source, GError **error)
{
    g_auto(yaml_parser_t) parser;
    start_parser(&parser, text, size);
    int depth = 0;
    int documents = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return refuse_syntax(&parser, text, size, source, error);
        type = event.type;
        const size_t line = event.start_mark.line + 1;
        const bool filled = type == YAML_SCALAR_EVENT && event.data.scalar.length > 0;
        const bool pasted = filled && event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                            strstr((const char *)event.data.scalar.value, NO_BREAK_SPACE) != NULL;
        yaml_event_delete(&event);
        if (pasted)
            return refuse_no_break_space(source, line, error);

        documents += type == YAML_DOCUMENT_START_EVENT;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (depth > DOCUMENT_DEPTH_MAX)
            return FAIL(error, "%s:%zu: nested more than %d deep", source, line, DOCUMENT_DEPTH_MAX);
        if (documents > 1 && filled)
            return FAIL(error, "%s:%zu: a second YAML document; remove the \"---\" above it", source, line);
    }
    return true;
}

bool document_parse(yaml_document_t *document, const char *text, size_t size, const char *source,
                    GError **error)
{
    if (!check_shape(text, size, source, error))
        return false;
    g_auto(yaml_parser_t) parser;
    start_parser(&parser, text, size);
    return yaml_parser_load(&parser, document) || refuse_syntax(&parser, text, size, source, error);
}

bool document_load(yaml_document_t *document, const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return FAIL(error, "cannot read %s: %s", path, g_strerror(errno));
    const size_t limit = (size_t)DOCUMENT_MIB_MAX << 20;
    g_autoptr(GString) text = g_string_new(NULL);
    for (char piece[BUFSIZ]; text->len <= limit && !feof(file) && !ferror(file);)
        g_string_append_len(text, piece, (gssize)fread(piece, 1, sizeof piece, file));
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause != 0)
        return FAIL(error, "cannot read %s: %s", path, g_strerror(cause));
    if (text->len > limit)
        return FAIL(error, "%s is larger than %d MiB", path, DOCUMENT_MIB_MAX);
    return document_parse(document, text->str, text->len, path, error);
}
