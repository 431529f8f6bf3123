/* sql STATEMENTS: runs them on a database in memory. Link it with sqlite3.c. */
struct sqlite3;

int sqlite3_open(const char *path, struct sqlite3 **database);
int sqlite3_exec(struct sqlite3 *database, const char *text, void *callback, void *context,
		 char **error);

int main(int argc, char **argv)
{
	struct sqlite3 *database;

	return sqlite3_open(":memory:", &database) ||
	       sqlite3_exec(database, argv[argc - 1], 0, 0, 0);
}
