// Uses the files of inputs.bash as a person would. One process runs all these, since starting a
// browser costs more than most of the tests.

import "./profile.js";
import "./search.js";
import "./trace.js";
import "./picture.js";
import "./names.js";
import "./comparison.js";
import "./heap.js";
