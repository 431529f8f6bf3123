/*
 * Puts the records of a text trace in time order, however its lines were ordered; those of one
 * time keep their order. It sorts them in runs, and all but the first few runs wait in an unnamed
 * temporary file, so a nearly sorted trace of any size takes a few megabytes of memory.
 */
#pragma once

#include "base/error.h"
#include "import/trace/record.h"
#include "libsample/source.h"

struct spool;

struct spool *spool_new(void);
void spool_free(struct spool *spool);

/* Where to make the next record, which spool_keep() then adds. */
struct trace_record *spool_place(struct spool *spool);
void spool_keep(struct spool *spool);

/* Call this after the last spool_keep() and before the first spool_next(). */
void spool_rewind(struct spool *spool);

enum pull spool_next(struct spool *spool, struct trace_record *record, struct error *error);
