#include "image/files/cache_folder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <config.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#define BUILDS_FOLDER "builds"

const char *const cache_suffixes[CACHE_PART_COUNT] = {
	[CACHE_BINARY] = ".binary",	  [CACHE_DEBUG_FILE] = ".debug", [CACHE_DWARF] = ".dwarf",
	[CACHE_STAMPS] = ".dwarf-stamps", [CACHE_ORIGIN] = ".path",
};

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* 0 unless this is root under sudo. */
static uid_t sudo_user(void)
{
	const char *text = geteuid() == 0 ? setting("SUDO_UID") : NULL;
	struct error ignored;
	uint64_t user;

	return text && number_parse(text, 0, UINT32_MAX, &user, &ignored) ? (uid_t)user : 0;
}

/* Reads /etc/passwd itself, since a static program cannot load the name services. */
static char *home_folder(void)
{
	const uid_t user = sudo_user();
	CLEANUP(file_fclosep) FILE *users = user ? fopen("/etc/passwd", "re") : NULL;
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	char id[16];

	snprintf(id, sizeof id, "%u", (unsigned)user);
	while (users && getline(&line, &capacity, users) > 0) {
		char *rest = line, *fields[6]; /* name, password, user, group, comment, home */

		for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
			fields[i] = strsep(&rest, ":\n");
		if (fields[5] && text_equal(fields[2], id) && access(fields[5], F_OK) == 0)
			return xstrdup(fields[5]);
	}
	return setting("HOME") ? xstrdup(setting("HOME")) : NULL;
}

char *cache_path(void)
{
	if (setting("CGPROF_CACHE"))
		return xstrdup(setting("CGPROF_CACHE"));
	if (setting("XDG_CACHE_HOME"))
		return xasprintf("%s/cgprof", setting("XDG_CACHE_HOME"));
	AUTO_FREE char *home = home_folder();

	return home ? xasprintf("%s/.cache/cgprof", home) : NULL;
}

static bool is_flash_device(dev_t device)
{
	AUTO_FREE char *link = xasprintf("/sys/dev/block/%u:%u", major(device), minor(device));
	char target[PATH_MAX] = "";

	return readlink(link, target, sizeof target - 1) > 0 &&
	       (strstr(target, "/mmcblk") || strstr(target, "/mtdblock"));
}

/* Cuts the path back to the part that exists. */
static bool is_on_flash(char *path)
{
	enum {
		JFFS2 = 0x72b6,
		UBIFS = 0x24051905,
		YAFFS = 0x5941ff53
	};
	struct statfs system;
	struct stat status;

	for (char *slash; stat(path, &status) != 0; *slash = '\0')
		if (!(slash = strrchr(path, '/')))
			return false;
	return is_flash_device(status.st_dev) ||
	       (statfs(path, &system) == 0 &&
		(system.f_type == JFFS2 || system.f_type == UBIFS || system.f_type == YAFFS));
}

static bool is_forbidden;

void cache_forbid_recorder(void)
{
	is_forbidden = true;
}

bool cache_suits_recorder(void)
{
	if (is_forbidden)
		return false;
	if (setting("CGPROF_CACHE"))
		return true;
	AUTO_FREE char *path = WITH_DEFAULT_CACHE ? cache_path() : NULL;

	return path && !is_on_flash(path);
}

void cache_hand_over(int folder, int fd)
{
	const uid_t user = sudo_user();
	struct stat status;

	/* If this fails, the file is merely of no use to them. */
	if (user && fstat(folder, &status) == 0 && status.st_uid == user)
		(void)!fchown(fd, user, status.st_gid);
}

/* Root trusts a link only where nobody else could have put or swapped it. */
static bool may_follow(int parent, const char *name, bool is_inside_cache)
{
	struct stat folder, link;

	if (geteuid() != 0)
		return true;
	return !is_inside_cache && fstat(parent, &folder) == 0 && folder.st_uid == 0 &&
	       (!(folder.st_mode & (S_IWGRP | S_IWOTH)) || (folder.st_mode & S_ISVTX)) &&
	       fstatat(parent, name, &link, AT_SYMLINK_NOFOLLOW) == 0 && link.st_uid == 0;
}

/* Closes the parent. */
static int descend(int parent, const char *name, enum cache_access access, bool is_inside_cache)
{
	CLEANUP(file_closep) const int closed = parent;
	const int flags = O_DIRECTORY | O_CLOEXEC |
			  (may_follow(parent, name, is_inside_cache) ? 0 : O_NOFOLLOW);
	int fd = openat(parent, name, flags | (is_inside_cache ? O_RDONLY : O_PATH));

	if (fd >= 0 || errno != ENOENT || access != CACHE_CREATE ||
	    (mkdirat(parent, name, 0700) != 0 && errno != EEXIST))
		return fd;
	fd = openat(parent, name, flags | O_RDONLY | O_NOFOLLOW);
	cache_hand_over(closed, fd);
	return fd;
}

static int refuse(const char *path, struct error *error)
{
	const int code = errno;

	error_set_system(error, code, "cannot open the cache in %s", path);
	error_remedy(error, "%sset CGPROF_CACHE to another folder",
		     code == ENOTDIR && geteuid() == 0 ? "root follows no link there, so " : "");
	return -1;
}

int cache_open(enum cache_access access, struct error *error)
{
	AUTO_FREE char *path = cache_path();

	if (!path) {
		error_set(error, "there is no home folder for the cache");
		error_remedy(error, "set CGPROF_CACHE");
		return -1;
	}
	AUTO_FREE char *names = xstrdup(path);
	int fd = open(path[0] == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *rest;

	for (char *name = strtok_r(names, "/", &rest), *next; name && fd >= 0; name = next) {
		next = strtok_r(NULL, "/", &rest);
		fd = descend(fd, name, access, !next);
	}
	return fd < 0 ? refuse(path, error) : fd;
}

int cache_open_builds(enum cache_access access, struct error *error)
{
	AUTO_FREE char *path = cache_path();
	int fd = cache_open(access, error);

	if (fd >= 0 && (fd = descend(fd, BUILDS_FOLDER, access, true)) < 0)
		return refuse(path, error);
	return fd;
}

bool cache_draft_start(struct cache_draft *draft, int folder)
{
	snprintf(draft->name, sizeof draft->name, "%x-%" PRIx64 ".draft", (unsigned)getpid(),
		 clock_now_ns());
	draft->folder = folder;
	draft->fd = openat(folder, draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (draft->fd < 0)
		draft->name[0] = '\0';
	return draft->fd >= 0;
}

bool cache_draft_publish(struct cache_draft *draft, const char *name)
{
	if (renameat(draft->folder, draft->name, draft->folder, name) != 0)
		return false;
	draft->name[0] = '\0';
	return true;
}

void cache_draft_fini(struct cache_draft *draft)
{
	if (draft->name[0])
		unlinkat(draft->folder, draft->name, 0);
	file_closep(&draft->fd);
}

char *cache_file_name(const struct build *build, enum cache_part part)
{
	if (build_id_is_valid(build->build_id))
		return xasprintf("%s%s", build->build_id, cache_suffixes[part]);
	if (*build->build_id || !build->size)
		return NULL;
	/* In older recordings the stamp is only a time, which many files may share. */
	return xasprintf("%" PRIx64 "-%" PRIx64 "-%08lx%s", build->size, build->stamp,
			 crc32_z(0, (const Bytef *)build->path, strlen(build->path)),
			 cache_suffixes[part]);
}

char *cache_find(const struct build *build, enum cache_part part)
{
	AUTO_FREE char *name = cache_file_name(build, part);
	struct error ignored;
	struct stat status;
	CLEANUP(file_closep)
	const int builds = name ? cache_open_builds(CACHE_EXISTING, &ignored) : -1;

	if (builds < 0 || fstatat(builds, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(status.st_mode))
		return NULL;
	AUTO_FREE char *origin = cache_file_name(build, CACHE_ORIGIN);
	AUTO_FREE char *folder = cache_path();

	utimensat(builds, origin, NULL, AT_SYMLINK_NOFOLLOW);
	return xasprintf("%s/" BUILDS_FOLDER "/%s", folder, name);
}

char *cache_perf_folder(const char *build_id)
{
	const char *chosen = setting("PERF_BUILDID_DIR");

	if (!build_id_is_valid(build_id) || (!chosen && !setting("HOME")))
		return NULL;
	return xasprintf("%s%s/.build-id/%.2s/%s", chosen ? chosen : setting("HOME"),
			 chosen ? "" : "/.debug", build_id, build_id + 2);
}
