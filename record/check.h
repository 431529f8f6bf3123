/* cgrec --check: tries each thing that a recording may need, and gives the fix for each gap. */
#pragma once

void check_print(void);
