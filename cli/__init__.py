"""The command line: one thin module per subcommand, each importing its work only when it runs."""
