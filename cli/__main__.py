"""`python -m protocov.cli`, for when the scripts folder is not on PATH."""

from protocov.cli.main import main

main()
