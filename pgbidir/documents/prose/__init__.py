"""Files that hold one document each, or a mailbox of them: pages, Markdown, Word, RTF, PDF and mail."""
