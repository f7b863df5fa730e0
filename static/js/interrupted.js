// Signing in again, or an error page, has come between a person and their form. See drafts.js.
sessionStorage.setItem("interrupted", "");
