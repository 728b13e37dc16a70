"""The `voxprior` command, and the HTTP client that it uses (`voxprior_cli.client`)."""
