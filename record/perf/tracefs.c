#include "record/perf/tracefs.h"

#include "base/file.h"
#include "base/suggest.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char *tracefs_find_events(struct error *error)
{
	const char *const usual = "/sys/kernel/tracing/events";
	const char *const older = "/sys/kernel/debug/tracing/events";
	const int code = access(usual, X_OK) == 0 ? 0 : errno;

	if (!code)
		return usual;
	/* Merely entering the older place mounts tracefs there, so do it only as a last resort. */
	if (access("/sys/kernel/tracing", F_OK) != 0 && access(older, X_OK) == 0)
		return older;
	if (code == EACCES) {
		error_set(error, "only root may read the tracepoints in /sys/kernel/tracing");
		error_remedy(error, "run cgrec with sudo");
	} else {
		error_set(error, "tracepoints need tracefs, which is not mounted");
		error_remedy(error, "run: sudo mount -t tracefs nodev /sys/kernel/tracing");
	}
	return NULL;
}

int tracefs_open_root(struct error *error)
{
	const char *events = tracefs_find_events(error);
	AUTO_FREE char *root = events ? xasprintf("%s/..", events) : NULL;
	const int fd = root ? open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (root && fd < 0)
		error_set_system(error, errno, "cannot open %s", root);
	return fd;
}

static char *path_of(const char *events, const char *name, const char *file)
{
	const char *colon = strchrnul(name, ':');

	return xasprintf("%s/%.*s/%s/%s", events, (int)(colon - name), name, colon + !!*colon,
			 file);
}

void tracefs_list(const char *pattern, name_list *names)
{
	struct error ignored;
	const char *events = tracefs_find_events(&ignored);
	const char *colon = strchr(pattern, ':');
	CLEANUP(name_list_fini) name_list systems = { 0 };

	if (!events || !colon)
		return;

	AUTO_FREE char *system_pattern = xstrndup(pattern, (size_t)(colon - pattern));

	folder_list(events, system_pattern, &systems);
	vector_for_each(system, &systems) {
		CLEANUP(name_list_fini) name_list points = { 0 };
		AUTO_FREE char *folder = xasprintf("%s/%s", events, *system);

		folder_list(folder, colon + 1, &points);
		vector_for_each(point, &points) {
			AUTO_FREE char *id = xasprintf("%s/%s/id", folder, *point);

			if (access(id, F_OK) == 0)
				vector_push(names, xasprintf("%s:%s", *system, *point));
		}
	}
}

static bool explain_unknown(const char *name, struct error *error)
{
	CLEANUP(name_list_fini) name_list names = { 0 };
	struct suggestion nearest = suggestion_for(name);

	tracefs_list("*:*", &names);
	vector_for_each(known, &names)
		suggestion_offer(&nearest, *known);
	error_set(error, "this kernel has no tracepoint '%s'", name);
	if (nearest.best)
		return error_remedy(error, "did you mean '%s'?", nearest.best);
	return error_remedy(error, "see cgrec --list-events");
}

bool tracefs_describe(const char *name, struct catalog *catalog, struct perf_request *request,
		      struct error *error)
{
	const char *events = tracefs_find_events(error);

	if (!events)
		return error_context(error, "%s", name);

	CLEANUP(buffer_fini) struct buffer format = { 0 };
	AUTO_FREE char *id_path = path_of(events, name, "id");
	AUTO_FREE char *format_path = path_of(events, name, "format");
	int64_t id;

	if (strchr(name, '/') || access(id_path, F_OK) != 0)
		return explain_unknown(name, error);
	if (!file_read_all(format_path, NAME_LENGTH_LIMIT, &format, error))
		return error_remedy(error, "run cgrec with sudo");
	if (!file_read_number(id_path, &id))
		return error_set(error, "cannot read %s", id_path);
	request->attr.type = PERF_TYPE_TRACEPOINT;
	request->attr.config = (uint64_t)id;
	request->attr.sample_period = 1;
	request->attr.sample_type = PERF_SAMPLE_RAW;
	request->counter.kind = COUNTER_TRACEPOINT;
	request->counter.format = catalog_intern_text(catalog, buffer_text(&format));
	request->needs_kernel = true;
	return true;
}
