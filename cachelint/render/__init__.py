"""Results as terminal text, JSON, CSV, Markdown and plots. Nothing here computes one."""
