/* Sets of pids, tids or CPUs, and the "0,2-5" notation of the command line and sysfs. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

typedef VECTOR(uint32_t) id_list;

bool id_list_has(const id_list *list, uint32_t id);

/* Adds the ids that are not yet there. Ranges are for CPUs only. */
bool id_list_parse_tasks(const char *text, id_list *list, struct error *error);
bool id_list_parse_cpus(const char *text, id_list *list, struct error *error);

/* Adds the entries of a folder whose names are numbers. False if it cannot be read. */
bool id_list_read_folder(const char *path, id_list *list);
