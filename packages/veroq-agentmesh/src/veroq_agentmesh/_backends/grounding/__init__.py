"""What holds for every check against sources, whichever model or judge reads them."""
