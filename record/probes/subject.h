/* The binary whose functions are probed or counted. */
#pragma once

#include "image/points/points.h"
#include "record/options.h"

#include <sys/stat.h>

/* All zero is no subject. */
struct subject {
	char *path;	 /* by which it can be opened now */
	char *real_path; /* as a memory map spells it */
	struct stat status;
	struct search search;
	struct binary *binary; /* NULL for a command that is a script */
	struct points *points;
};

bool subject_open(struct subject *subject, const char *path, struct error *error);

/* Opens -x, or else the program of the command or of the first process. */
bool subject_open_default(struct subject *subject, const struct record_options *options,
			  struct error *error);

void subject_fini(struct subject *subject);

/* Whether it takes this symbol from a library. */
bool subject_imports(const struct subject *subject, const char *symbol);

/* The loader that it names, or "" if it is static or a library. */
const char *subject_loader(const struct subject *subject);

/* The matching functions (all, for NULL), without those that the C library adds to a program. */
void subject_list_functions(struct subject *subject, const char *glob, site_list *functions);

/* Fills the error for a glob that matches nothing. Returns false. */
bool subject_explain_no_function(struct subject *subject, const char *glob, struct error *error);
