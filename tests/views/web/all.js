// Uses the files that web.bats made as a person would. views.bash says what they hold.
// One process runs them all, since starting a browser costs more than most of the tests.

import "./profile.js";
import "./search.js";
import "./trace.js";
import "./picture.js";
import "./names.js";
import "./comparison.js";
import "./agreement.js";
