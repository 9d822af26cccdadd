"""What goes in and comes out: a request, a rule, a finding, a verdict and a result."""
