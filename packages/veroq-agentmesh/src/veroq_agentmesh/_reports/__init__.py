"""What verdicts become: scores, a report and its receipts."""
