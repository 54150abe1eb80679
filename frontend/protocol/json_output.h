/* json_output.h: writes a result tree as JSON. */
#pragma once

#include <cjson/cJSON.h>
#include <glib.h>

/* As cJSON_PrintUnformatted(), which looks at every string a byte at a time. */
void json_write(GString *out, const cJSON *value);
