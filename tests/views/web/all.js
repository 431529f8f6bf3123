// Every test of the page and the picture.

import "./interface.js";
import "./agreement.js";
