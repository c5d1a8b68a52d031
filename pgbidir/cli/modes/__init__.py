"""What each --mode does. Its `run_MODE(command, flags)` yields the results to print."""

# Only the module that is needed is imported, so that summarize starts quickly.
MODULES = {
    **dict.fromkeys(["train", "eval"], "training"),
    **dict.fromkeys(["decode", "score", "compare"], "scoring"),
    **dict.fromkeys(["prepare", "convert", "export"], "converting"),
    "summarize": "summarize",
}
