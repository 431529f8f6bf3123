/* What the JSON of several views says of each event. */
#pragma once

#include "report/format/json.h"
#include "report/profile/profile.h"

/* An array with the name, unit and totals of each event. */
void event_totals_write(struct json *json, const char *key, const struct profile *profile);
