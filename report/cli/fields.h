/* --fields: the columns of the text table, or the fields of --format script. */
#pragma once

#include "report/cli/options.h"

/* Takes the value of each -F, once the view and the format are known. */
bool fields_parse(struct options *options, const text_list *lists, struct error *error);
