// What every form gets, in admin too.
import "./keys.js";
import "./presses.js";
import "./drafts.js";
