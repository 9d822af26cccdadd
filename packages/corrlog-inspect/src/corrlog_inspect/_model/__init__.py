"""What an eval, its records and an audit are made of. Nothing here reads or writes."""
