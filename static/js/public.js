// For the pages that need no session: signing in, and errors.
import "./presses.js";

// Such a page has come between a person and their form. See drafts.js.
sessionStorage.setItem("interrupted", "");
