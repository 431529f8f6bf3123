/*
 * Downloads from the servers in DEBUGINFOD_URLS. The client library is loaded only when it is
 * first needed, because it brings in curl and a TLS stack, which would slow every start.
 */
#pragma once

#include "base/progress.h"

enum download_kind {
	DOWNLOAD_DEBUG_FILE,
	DOWNLOAD_EXECUTABLE,
};

/* All zero, with `progress` then initialised, is a downloader that has asked for nothing. */
struct downloader {
	struct progress progress;
	const char *name; /* of what is being downloaded */
	bool has_given_up;
	struct debuginfod_calls *calls;
};

void downloader_fini(struct downloader *downloader);

bool debuginfod_is_configured(void);

/*
 * The path of the file in the client's own cache, which the caller frees, or NULL. A server that
 * fails or stalls gets one line on stderr, and no more is asked of it.
 */
char *downloader_fetch(struct downloader *downloader, const char *build_id, const char *name,
		       enum download_kind kind);
