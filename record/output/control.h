/* The asking side of background recording: --status, --dump, --reset and --shutdown. */
#pragma once

#include "record/output/background.h"

/* Prints the answer and gives cgrec's exit status, or fails. */
bool control_ask(const char *path, enum background_request request, int *exit_status,
		 struct error *error);
