/* Runs the SQL on standard input in a database in memory, and prints the first column of each row.
 */
#include <stdio.h>

struct sqlite3;
int sqlite3_open(const char *path, struct sqlite3 **database);
int sqlite3_exec(struct sqlite3 *database, const char *sql,
		 int (*take_row)(void *, int, char **, char **), void *context, char **message);

static int print_row(void *context, int count, char **values, char **names)
{
	(void)context, (void)names;
	return count && puts(values[0] ? values[0] : "") < 0;
}

int main(void)
{
	static char sql[64 * 1024];
	struct sqlite3 *database;

	return !fread(sql, 1, sizeof sql - 1, stdin) || sqlite3_open(":memory:", &database) ||
	       sqlite3_exec(database, sql, print_row, NULL, NULL);
}
