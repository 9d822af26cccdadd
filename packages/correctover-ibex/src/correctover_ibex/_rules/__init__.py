"""The built-in rules, a module for each family. `catalogue` lists them all."""
