#include <config.h>

#include "image/files/debuginfod.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

bool debuginfod_is_configured(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

static void give_up(struct downloader *downloader, const struct error *error)
{
	progress_clear(&downloader->progress);
	error_print(error);
	downloader->has_given_up = true;
}

#ifdef HAVE_DEBUGINFOD

#include <elfutils/debuginfod.h>

#define LIBRARY_NAME "libdebuginfod.so.1"
/* The client's own default waits 90 seconds, three times over. */
#define STALL_SECONDS "10"

struct debuginfod_calls {
	debuginfod_client *client;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_debuginfo) *find[2]; /* by enum download_kind */
};

#define LOOK_UP(library, function) ((__typeof__(function) *)dlsym(library, #function))

static int show_progress(debuginfod_client *client, long done, long size)
{
	struct downloader *downloader = LOOK_UP(RTLD_DEFAULT, debuginfod_get_user_data)(client);

	if (size > 0)
		progress_show(&downloader->progress, "downloading names for %s: %s of %s",
			      downloader->name, number_format_size((uint64_t)done).text,
			      number_format_size((uint64_t)size).text);
	else
		progress_show(&downloader->progress, "asking debuginfod for %s", downloader->name);
	return 0;
}

/* The library stays loaded: curl cannot be unloaded safely. */
static bool connect_client(struct downloader *downloader, struct error *error)
{
	void *library = dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_GLOBAL);
	debuginfod_client *client = library && LOOK_UP(library, debuginfod_get_user_data)
					    ? LOOK_UP(library, debuginfod_begin)()
					    : NULL;

	if (!client) {
		error_set(error, "DEBUGINFOD_URLS is set, but " LIBRARY_NAME " cannot be loaded");
		return error_remedy(error, "install libdebuginfod, or give --no-debuginfod");
	}
	setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, STALL_SECONDS, false);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
	LOOK_UP(library, debuginfod_set_user_data)(client, downloader);
	LOOK_UP(library, debuginfod_set_progressfn)(client, show_progress);
	downloader->calls = xmalloc(sizeof *downloader->calls);
	*downloader->calls = (struct debuginfod_calls){
		.client = client,
		.end = LOOK_UP(library, debuginfod_end),
		.find = { [DOWNLOAD_DEBUG_FILE] = LOOK_UP(library, debuginfod_find_debuginfo),
			  [DOWNLOAD_EXECUTABLE] = LOOK_UP(library, debuginfod_find_executable) },
	};
	return true;
}

static bool fetch(struct downloader *downloader, const char *build_id, enum download_kind kind,
		  char **path, struct error *error)
{
	if (!downloader->calls && !connect_client(downloader, error))
		return false;
	const int result = downloader->calls->find[kind](downloader->calls->client,
							 (const unsigned char *)build_id, 0, path);

	if (result >= 0)
		close(result);
	if (result >= 0 || result == -ENOENT || result == -EFBIG)
		return true;
	if (result == -ETIME)
		error_set(error, "debuginfod timed out on %s", downloader->name);
	else
		error_set_system(error, -result, "debuginfod failed on %s", downloader->name);
	return error_remedy(error, "check DEBUGINFOD_URLS and DEBUGINFOD_TIMEOUT, or give "
				   "--no-debuginfod");
}

void downloader_fini(struct downloader *downloader)
{
	progress_clear(&downloader->progress);
	if (downloader->calls)
		downloader->calls->end(downloader->calls->client);
	free(downloader->calls);
}

#else

static bool fetch(struct downloader *downloader, const char *build_id, enum download_kind kind,
		  char **path, struct error *error)
{
	(void)build_id, (void)kind;
	*path = NULL;
	error_set(error, "cannot ask debuginfod for %s: this build lacks libdebuginfod",
		  downloader->name);
	return error_remedy(error, "build cgprof with it, or give --no-debuginfod");
}

void downloader_fini(struct downloader *downloader)
{
	progress_clear(&downloader->progress);
}

#endif

char *downloader_fetch(struct downloader *downloader, const char *build_id, const char *name,
		       enum download_kind kind)
{
	struct error error;
	char *path = NULL;

	downloader->name = name;
	if (!downloader->has_given_up && !fetch(downloader, build_id, kind, &path, &error))
		give_up(downloader, &error);
	return path;
}
