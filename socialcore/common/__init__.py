"""What every layer shares: errors, messages, files, tables and settings."""
