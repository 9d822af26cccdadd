"""Shell commands and SQL: what they would do if they ran."""
