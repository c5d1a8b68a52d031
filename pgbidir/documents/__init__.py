"""Files and mail become a `Document`. Each format's module is imported on first use, with its libraries."""
