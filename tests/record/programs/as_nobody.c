/* as_nobody COMMAND...: for guests, which have neither su nor setpriv. */
#include <grp.h>
#include <unistd.h>

enum {
	NOBODY = 65534
};

int main(int argc, char **argv)
{
	if (argc > 1 && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0)
		execvp(argv[1], argv + 1);
	return 99;
}
