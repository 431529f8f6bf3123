#include "image/files/source_file.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
	SOURCE_SIZE_LIMIT = 64 * 1024 * 1024,
	DETOUR_LIMIT = 64, /* symbolic links and ".." in one path */
	GROUP_SHIFT = 3,
	OWNER_SHIFT = 6,
};

/*
 * A path is followed a name at a time, so that the permissions that are checked are those of what
 * was opened, whatever is renamed meanwhile.
 */
struct lookup {
	source_users users;    /* the caller's, and the owner of each link on the way */
	char *path;	       /* absolute; each detour gives a new one */
	struct buffer reached; /* the part that has been followed, which has no detour */
	bool is_denied;
	int fd;
};

static void lookup_fini(struct lookup *lookup)
{
	vector_fini(&lookup->users);
	free(lookup->path);
	buffer_fini(&lookup->reached);
	file_closep(&lookup->fd);
}

const char *source_result_text(enum source_result result)
{
	return result == SOURCE_REFUSED
		       ? "is withheld, as whoever named it may have no right to read it"
		       : "was not found";
}

static bool is_link(const char *path)
{
	struct stat status;

	return *path == '/' && lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

void source_path_normalise(const char *path, struct buffer *out)
{
	AUTO_FREE char *copy = xstrdup(path);

	buffer_clear(out);
	buffer_append_text(out, *path == '/' ? "/" : "");
	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		const char *kept = buffer_text(out), *last = text_base_name(kept);

		if (text_equal(part, "..") && *last && !text_equal(last, "..") && !is_link(kept))
			out->size = (size_t)(last - kept) - (last > kept + 1);
		else if (*part && !text_equal(part, "."))
			buffer_printf(out, "%s%s", *last ? "/" : "", part);
	}
}

void source_users_add(source_users *users, uint32_t uid)
{
	vector_for_each(user, users)
		if (user->uid == uid)
			return;
	vector_push(users, (struct source_user){ .uid = uid });
}

void source_users_add_authors(source_users *users, struct binary *binary)
{
	source_users_add(users, binary_file(binary)->author);
	if (binary_dwarf_file(binary))
		source_users_add(users, binary_dwarf_file(binary)->author);
}

static bool is_in_group(const char *groups, gid_t gid)
{
	for (const char *at = groups; at; at = strchr(at, ','))
		if (strtoull(at += *at == ',', NULL, 10) == gid)
			return true;
	return false;
}

/* `right` is S_IROTH or S_IXOTH. An access control list can take away what the mode gives. */
static bool has_right(const struct source_user *user, const char *path, const struct stat *status,
		      mode_t right)
{
	const bool for_group = status->st_mode & right << GROUP_SHIFT,
		   for_others = status->st_mode & right;

	if (!user->uid || user->uid == geteuid())
		return true;
	if (user->uid == status->st_uid)
		return status->st_mode & right << OWNER_SHIFT;
	if (lgetxattr(path, "system.posix_acl_access", NULL, 0) > 0)
		return false;
	if (!user->groups)
		return for_group && for_others;
	return is_in_group(user->groups, status->st_gid) ? for_group : for_others;
}

static void demand_right(struct lookup *lookup, const struct stat *status, mode_t right)
{
	const char *path = lookup->reached.size ? buffer_text(&lookup->reached) : "/";

	vector_for_each(user, &lookup->users)
		lookup->is_denied |= !has_right(user, path, status, right);
}

static bool open_name(struct lookup *lookup, const char *name, int flags, struct stat *status)
{
	const int fd = openat(lookup->fd, name, flags | O_NOFOLLOW | O_CLOEXEC);

	file_closep(&lookup->fd);
	lookup->fd = fd;
	return fd >= 0 && fstat(fd, status) == 0;
}

/* Where the path goes on from a folder by "..". */
static char *leave_folder(struct lookup *lookup, const char *rest)
{
	const char *folder = buffer_text(&lookup->reached);

	return xasprintf("%.*s/%s", (int)(text_base_name(folder) - folder), folder, rest);
}

static char *follow_link(struct lookup *lookup, const char *name, const char *rest)
{
	char target[PATH_MAX] = "";
	struct stat status;

	if (!open_name(lookup, name, O_PATH, &status) ||
	    readlinkat(lookup->fd, "", target, sizeof target - 1) <= 0)
		return NULL;
	source_users_add(&lookup->users, status.st_uid);
	return xasprintf("%s/%s/%s", *target == '/' ? "" : buffer_text(&lookup->reached), target,
			 rest);
}

/* True at a regular file, which is then open. Otherwise `*detour` may get a path to try instead. */
static bool follow_path(struct lookup *lookup, char **detour)
{
	char *rest = lookup->path;
	struct stat status;

	buffer_clear(&lookup->reached);
	if (!open_name(lookup, "/", O_PATH, &status))
		return false;
	for (const char *name; (name = strsep(&rest, "/"));) {
		if (!*name || text_equal(name, "."))
			continue;
		demand_right(lookup, &status, S_IXOTH);
		if (fstatat(lookup->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			return false;
		if (text_equal(name, "..") || S_ISLNK(status.st_mode)) {
			*detour = S_ISLNK(status.st_mode)
					  ? follow_link(lookup, name, rest ? rest : "")
					  : leave_folder(lookup, rest ? rest : "");
			return false;
		}
		buffer_printf(&lookup->reached, "/%s", name);
		if (!open_name(lookup, name,
			       S_ISREG(status.st_mode) ? O_RDONLY | O_NONBLOCK | O_NOCTTY : O_PATH,
			       &status))
			return false;
	}
	demand_right(lookup, &status, S_IROTH);
	/* Files in /proc have no size, and show each reader something else. */
	return S_ISREG(status.st_mode) && status.st_size;
}

static bool open_source(struct lookup *lookup)
{
	for (unsigned count = 0;
	     count < DETOUR_LIMIT && lookup->path && strlen(lookup->path) < PATH_MAX; count++) {
		char *detour = NULL;

		if (follow_path(lookup, &detour))
			return true;
		free(lookup->path);
		lookup->path = detour;
	}
	return false;
}

static bool is_under_source_dir(const struct search *search, const char *path)
{
	vector_for_each(folder, &search->source_dirs) {
		AUTO_FREE char *real = realpath(*folder, NULL);

		if (real && text_starts_with(path, real) && (path[strlen(real)] == '/' || !real[1]))
			return true;
	}
	return false;
}

static enum source_result read_under(const struct search *search, const char *folder,
				     const char *path, const source_users *users,
				     struct buffer *out)
{
	AUTO_FREE char *here = *folder == '/' ? xstrdup("") : getcwd(NULL, 0);
	CLEANUP(lookup_fini)
	struct lookup lookup = { .path = here ? xasprintf("%s/%s/%s", here, folder, path) : NULL,
				 .fd = -1 };
	const size_t size = out->size;
	struct error ignored;

	vector_for_each(user, users)
		vector_push(&lookup.users, *user);
	if (!open_source(&lookup))
		return SOURCE_NOT_FOUND;
	if (lookup.is_denied && !is_under_source_dir(search, buffer_text(&lookup.reached)))
		return SOURCE_REFUSED;
	if (file_read_rest(lookup.fd, path, SOURCE_SIZE_LIMIT, out, &ignored))
		return SOURCE_READ;
	out->size = size;
	return SOURCE_NOT_FOUND;
}

enum source_result source_file_read(const struct search *search, const char *path,
				    const source_users *users, struct buffer *out)
{
	enum source_result result = SOURCE_NOT_FOUND;

	/* The longest ending first, in every folder, since base names repeat. */
	for (const char *ending = path; *ending; ending = strchrnul(ending, '/')) {
		ending += strspn(ending, "/");
		vector_for_each(folder, &search->source_dirs)
			if (read_under(search, *folder, ending, users, out) == SOURCE_READ)
				return SOURCE_READ;
	}
	if (search->symfs)
		result = read_under(search, search->symfs, path, users, out);
	return result == SOURCE_NOT_FOUND
		       ? read_under(search, *path == '/' ? "/" : ".", path, users, out)
		       : result;
}
