/* The profile in other tools' formats. Each writes the first event, unless it says otherwise. */
#pragma once

#include "report/profile/profile.h"

#include <stdio.h>

/* Gzipped profile.proto. Wants threads and lines. */
bool pprof_write(FILE *out, const struct profile *profile, struct error *error);

/* Wants lines. */
bool callgrind_write(FILE *out, const struct profile *profile, struct error *error);

/* The Firefox Profiler's processed format. Wants threads, moments and lines. */
bool firefox_write(FILE *out, const struct profile *profile, struct error *error);

/* Trace Event JSON, with a trace's tracks. Wants threads and moments. */
bool chrome_write(FILE *out, const struct profile *profile, struct error *error);

/* The text that clang -fprofile-sample-use reads. Wants the binaries, with their debug data. */
bool llvm_sample_write(FILE *out, const struct profile *profile, struct error *error);
