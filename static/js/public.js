// Signing in, or an error, has come between a person and their form. See drafts.js.
sessionStorage.setItem("interrupted", "");
