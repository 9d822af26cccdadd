"""Third parties to a ledger: clients of witnesses and authorities, and a witness of our own."""
